from pathlib import Path

from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langchain_text_splitters import RecursiveCharacterTextSplitter

path = Path("faq.txt")
path.write_text("Refunds take five days.\n\nDelivery is free.\n\nWe open at nine on weekdays.")
splitter = RecursiveCharacterTextSplitter(chunk_size=30, chunk_overlap=0)
embeddings = OpenAIEmbeddings(model="text-embedding-3-small", check_embedding_ctx_length=False)
store = InMemoryVectorStore.from_documents(
    splitter.create_documents([path.read_text()]), embeddings
)


def format_documents(documents):
    return "\n".join(document.page_content for document in documents)


retriever = store.as_retriever(search_kwargs={"k": 2})
chain = (
    {"context": retriever | format_documents, "question": RunnablePassthrough()}
    | ChatPromptTemplate.from_template("{context}\n\nQuestion: {question}")
    | ChatOpenAI()
    | StrOutputParser()
)
for text in chain.stream("How long do refunds take?"):
    print(text, end="")
