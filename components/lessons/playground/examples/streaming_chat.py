from langchain.chat_models import init_chat_model

model = init_chat_model("openai:gpt-6-luna")
messages = [("system", "Answer in one or two sentences.")]

print("Send a message. An empty one ends the chat.")
while question := input("You: "):
    messages.append(("user", question))

    # stream() returns the answer in chunks, as the model writes it.
    answer = ""
    print("Model: ", end="")
    for chunk in model.stream(messages):
        print(chunk.text, end="", flush=True)
        answer += chunk.text
    print()

    # The history is the model's only memory.
    messages.append(("assistant", answer))
