from langchain_ollama import ChatOllama, OllamaEmbeddings, OllamaLLM
from pydantic import BaseModel


class Pet(BaseModel):
    name: str
    age: int


llm = ChatOllama(model="llama3.2", temperature=0, num_predict=256, validate_model_on_init=True)
reply = llm.invoke([("system", "You are a vet."), ("human", "Why do cats purr?")])
print(reply.content, reply.usage_metadata)
for chunk in llm.stream("And dogs?"):
    print(chunk.content, end="")
print(llm.with_structured_output(Pet).invoke("Describe a pet."))
print(OllamaLLM(model="llama3.2").invoke("Name a fish."))
print(OllamaEmbeddings(model="nomic-embed-text").embed_query("a parrot")[:4])
