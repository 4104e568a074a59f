from langchain.chat_models import init_chat_model
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task

model = init_chat_model("gpt-4o-mini")


@task
def write_slogan(product: str) -> str:
    return model.invoke(f"Write a slogan for {product}.").text


@entrypoint(checkpointer=InMemorySaver())
def write_campaign(products: list[str]) -> list[str]:
    futures = [write_slogan(product) for product in products]
    return [future.result() for future in futures]


print(write_campaign.invoke(["tea", "socks"], {"configurable": {"thread_id": "1"}}))
