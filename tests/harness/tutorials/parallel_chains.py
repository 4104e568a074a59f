from langchain.chat_models import init_chat_model
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda, RunnableParallel, RunnablePassthrough

model = init_chat_model("openai:gpt-4.1-mini") | StrOutputParser()
review = RunnableParallel(
    pros=PromptTemplate.from_template("List the pros of {item}") | model,
    cons=PromptTemplate.from_template("List the cons of {item}") | model,
)
chain = (
    RunnableLambda(lambda item: {"item": item.strip()})
    | review
    | RunnablePassthrough.assign(length=lambda result: len(result["pros"]))
)
print(chain.invoke("  a folding bicycle "))
