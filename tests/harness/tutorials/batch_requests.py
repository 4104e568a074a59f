from langchain.chat_models import init_chat_model

model = init_chat_model("gpt-4o-mini")
questions = [f"Name a river in {country}." for country in ("Peru", "Egypt", "India", "Spain")]
for response in model.batch(questions, config={"max_concurrency": 2}):
    print(response.text)
print(sorted(index for index, _ in model.batch_as_completed(questions)))
