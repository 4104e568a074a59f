from langchain_core.output_parsers import JsonOutputParser
from langchain_core.prompts import PromptTemplate
from langchain_openai import ChatOpenAI
from pydantic import BaseModel


class Answer(BaseModel):
    answer: str


parser = JsonOutputParser(pydantic_object=Answer)
prompt = PromptTemplate(
    template="{question}\n{instructions}",
    input_variables=["question"],
    partial_variables={"instructions": parser.get_format_instructions()},
)
model = ChatOpenAI().bind(response_format={"type": "json_object"})
print((prompt | model | parser).invoke({"question": "What is the capital of France?"}))
