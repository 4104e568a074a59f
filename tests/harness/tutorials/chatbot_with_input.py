from langchain.chat_models import init_chat_model

model = init_chat_model("openai:gpt-4o-mini")
history = [{"role": "system", "content": "You are a concise assistant."}]
while True:
    question = input("You: ")
    if question.lower() in {"quit", "exit"}:
        print("Goodbye!")
        break
    history.append({"role": "user", "content": question})
    history.append(model.invoke(history))
    print("Bot:", history[-1].content)
