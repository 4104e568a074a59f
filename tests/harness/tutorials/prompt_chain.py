from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, FewShotChatMessagePromptTemplate
from langchain_openai import ChatOpenAI

examples = FewShotChatMessagePromptTemplate(
    example_prompt=ChatPromptTemplate([("human", "{word}"), ("ai", "{opposite}")]),
    examples=[{"word": "tall", "opposite": "short"}, {"word": "wet", "opposite": "dry"}],
)
prompt = ChatPromptTemplate([("system", "Give the opposite."), examples, ("human", "{word}")])
chain = prompt | ChatOpenAI() | StrOutputParser()
print(chain.invoke({"word": "early"}))
