from langchain.agents import create_agent
from langchain.embeddings import init_embeddings
from langchain.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore

store = InMemoryVectorStore(init_embeddings("ollama:nomic-embed-text"))
store.add_texts(["Paris has two airports.", "Lemons are yellow.", "Owls hunt by night."])


@tool(response_format="content_and_artifact")
def search_notes(query: str):
    """Search the notes."""
    document, score = store.similarity_search_with_score(query, k=1)[0]
    return document.page_content, round(score, 3)


agent = create_agent("ollama:qwen3", [search_notes])
messages = agent.invoke({"messages": [("user", "What do my notes say?")]})["messages"]
print(messages[-2].artifact, messages[-1].content)
