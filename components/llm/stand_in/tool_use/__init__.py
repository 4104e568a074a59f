"""The stages that turn a question into tool calls, and tool results into an answer.

For "How much for 3 hats?":

1. `tokenizer` splits the question into clauses, and gives each token a role: "hats" is a name.
2. `intents` selects the tools for each clause: "how much" matches `get_price`.
3. `arguments` fills their parameters: `item="hats", quantity=3`. It uses `entities`, `literals`,
   `number_arguments`, `units`, `expressions` and `list_queries`.
4. `planner` decides which calls to make now, after `clause_resolver` and `dialogue` have added what
   other clauses and earlier turns supply. `totals` plans the call that adds prices.
5. `renderer` formats the results: "For 3 x hat, you would pay ₹1197."

`pipeline` connects the stages, and `schemas` parses the tool definitions for all of them.
"""
