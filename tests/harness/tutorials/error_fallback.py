import openai
from langchain_openai import ChatOpenAI

missing_model = ChatOpenAI(model="missing-model")
try:
    missing_model.invoke("Hello")
except openai.NotFoundError as error:
    print(error.status_code, error.body["message"])

print(missing_model.with_fallbacks([ChatOpenAI(model="gpt-4o-mini")]).invoke("Hello").content)
