import asyncio

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model="gpt-4o-mini")


async def define_word(word):
    await asyncio.sleep(0.01)
    return (await llm.ainvoke(f"Define {word}.")).content


async def main():
    print(await asyncio.gather(*map(define_word, ["tide", "dune", "fjord"])))
    async for chunk in llm.astream("Count to three."):
        print(chunk.content, end="")
    print([reply.content for reply in await llm.abatch(["One", "Two"])])


if __name__ == "__main__":
    asyncio.run(main())
