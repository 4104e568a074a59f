"""A turn as a list of events for the inspector: who did what, at which node of the graph."""

import re
from typing import Literal, NamedTuple

from components.common.errors import ErrorCode
from components.common.replies import Reply
from components.runtime.runs.exchanges import Exchange, get_request_messages
from components.runtime.runs.steps import (
    ChainStage,
    Decision,
    EmbeddingCall,
    Failure,
    Graph,
    LessonStep,
    NodeRun,
    Pause,
    Request,
    Scope,
    Step,
    TextPart,
    TextSplit,
    ToolResult,
    Turn,
)

Actor = Literal["You", "LangChain", "The model", "You, as the model,", "Your Python"]

MODEL_NODES = ("model", "ChatOpenAI", "ChatOllama")  # these constants are prefixes of node names
PROMPT_NODE = "ChatPromptTemplate"
PARSER_NODE = "StrOutputParser"
APPROVAL_NODE = "HumanInTheLoop"
TOOLS_NODE = "tools"
MIDDLEWARE_NODE = re.compile(r"(?P<name>.+)\.(?P<position>before|after)_(?P<target>agent|model)")

DECISION_TEMPLATES = {  # by `Decision.choice`
    "approve": "approved {}.",
    "edit": "changed the call to {}.",
    "reject": "rejected {}, so it did not run.",
    "respond": "answered {} yourself, so it did not run.",
}
RESULT_TEMPLATES: dict[str, tuple[Actor, str]] = {  # by `ToolResult.author`
    "tool": ("Your Python", "ran {}, and its result became a message."),
    "you": ("You", "wrote the result of {}. The model cannot tell the difference."),
    "langchain": ("LangChain", "wrote a message to say why {} gave no result."),
}


class TimelineEvent(NamedTuple):
    """One event. `actor` and `description` together are a sentence."""

    node: str | None
    actor: Actor
    description: str
    message: tuple[str, str] | None = None  # the class and text of the message that it adds
    scope: str = ""  # as in `Scope.name`
    graph: Graph | None = None  # the one that contains `node`


class ScopedStep(NamedTuple):
    """A step, the subagent's tool in which it happened, if any, and the graph that ran there."""

    step: Step
    scope: str
    graph: Graph | None


def list_scoped_steps(turn: Turn) -> list[ScopedStep]:
    """Return each step of `turn` with its scope. A reply has the scope of its request."""
    graphs, scope, request_scope = {"": turn.graph}, "", ""
    scoped_steps = []
    for step in list(turn.steps):
        if isinstance(step, Scope):
            scope = step.name
            graphs[scope] = step.graph or graphs.get(scope)
        elif isinstance(step, Request):
            request_scope = scope
        step_scope = request_scope if isinstance(step, Reply) else scope
        scoped_steps.append(ScopedStep(step, step_scope, graphs.get(step_scope)))
    return scoped_steps


def build_timeline(turn: Turn) -> list[TimelineEvent]:
    """Describe the start of `turn`, each of its relevant steps, and its end."""
    graph = turn.graph
    if turn.is_program:
        events = [TimelineEvent(None, "You", f"ran {turn.question}.", graph=graph)]
    else:
        first_node, question = graph.nodes[0] if graph else None, ("HumanMessage", turn.question)
        events = [TimelineEvent(first_node, "You", "asked a question.", question, graph=graph)]
    # For these calls the tool never ran, so their results come from the approval node.
    intercepted_results = [
        outcome.result for outcome in turn.outcomes if outcome.choice in ("reject", "respond")
    ]
    scoped_steps = list_scoped_steps(turn)
    for index, (step, scope, step_graph) in enumerate(scoped_steps):
        if isinstance(step, Scope) and not (step.name or turn.is_program):
            continue  # the question has already started the top-level graph
        if event := _describe_step(step, step_graph, events[-1].node, intercepted_results):
            if isinstance(step, Request) and (scope or turn.is_program):
                event = event._replace(message=_find_question(step))
            if isinstance(step, Request | Reply | ToolResult) and not event.node:
                event = event._replace(node=_find_running_node(scoped_steps[index:]))
            events.append(event._replace(scope=scope, graph=step_graph))
        graph = graph if scope else step_graph
    if turn.state == "done" and not turn.failure:
        actor = "Your Python" if turn.is_program else _get_loop_actor(graph)
        last_node = graph.nodes[-1] if graph else None
        description = "had nothing left to run, and ended."
        events.append(TimelineEvent(last_node, actor, description, graph=graph))
    return events


def _find_question(request: Request) -> tuple[str, str] | None:
    """Return the last message of `request` if it is from the user, as an event's message."""
    match get_request_messages(Exchange(request, None).body or {}):
        case [*_, {"role": "user", "content": str(text)}]:
            return "HumanMessage", text
    return None


def _find_running_node(scoped_steps: list[ScopedStep]) -> str | None:
    """Return the custom node in which the first of `scoped_steps` happened: the next one to end."""
    scope = scoped_steps[0].scope
    steps = (step for step, step_scope, _ in scoped_steps if step_scope == scope)
    return next((step.name for step in steps if isinstance(step, NodeRun)), None)


def _describe_step(
    step: Step,
    graph: Graph | None,
    previous_node: str | None,
    intercepted_results: list[ToolResult | None],
) -> TimelineEvent | None:
    """Return the event for `step`, or None if the timeline omits it."""

    def find_node(*prefixes: str) -> str | None:
        nodes = graph.nodes if graph else ()
        return next((node for node in nodes if node.startswith(prefixes)), None)

    model_node = find_node(*MODEL_NODES)
    match step:
        case Scope(graph=Graph(nodes=[first_node, *_])):
            subject = "a subagent or a chain inside" if step.name else "running an agent or a chain"
            description = f"started {subject} {step.name}".rstrip()
            return TimelineEvent(first_node, "LangChain", f"{description}.")
        case NodeRun():
            return TimelineEvent(step.name, "LangChain", _describe_node_run(step))
        case EmbeddingCall():
            texts = "1 text" if step.text_count == 1 else f"{step.text_count} texts"
            description = f"sent {texts} to the embedding model, and got one vector for each."
            return TimelineEvent(previous_node, "Your Python", description)
        case TextSplit():
            return TimelineEvent(None, "LangChain", f"split the text into {step.part_count} parts.")
        case TextPart(is_last=True):
            description = "joined the summaries, for one last call of the chain."
            return TimelineEvent(None, "Your Python", description)
        case TextPart():
            description = f"gave the chain part {step.number} of {step.part_count}."
            return TimelineEvent(find_node(PROMPT_NODE), "Your Python", description)
        case ChainStage(name="prompt"):
            description = "filled in the prompt's variables."
            return TimelineEvent(find_node(PROMPT_NODE), "LangChain", description)
        case ChainStage(name="parser"):
            description = "kept only the message's text."
            return TimelineEvent(find_node(PARSER_NODE), "LangChain", description)
        case Request():
            description = "sent the model all the messages so far."
            return TimelineEvent(model_node, _get_loop_actor(graph), description)
        case Reply(calls=()):
            message = ("AIMessage", step.text)
            return TimelineEvent(model_node, _get_reply_actor(step), "answered with text.", message)
        case Reply():
            tool_names = " and ".join(dict.fromkeys(call.name for call in step.calls))
            description = f"asked for {tool_names}. It can only ask: nothing has run yet."
            text = "\n".join(filter(None, [step.text, *map(str, step.calls)]))
            return TimelineEvent(
                model_node, _get_reply_actor(step), description, ("AIMessage", text)
            )
        case LessonStep():
            return TimelineEvent(find_node(TOOLS_NODE), "Your Python", step.description)
        case Pause():
            description = "paused the run to ask you."
            return TimelineEvent(find_node(APPROVAL_NODE), "LangChain", description)
        case Decision():
            description = DECISION_TEMPLATES[step.choice].format(step.call)
            return TimelineEvent(find_node(APPROVAL_NODE), "You", description)
        case ToolResult():
            node = find_node(APPROVAL_NODE if step in intercepted_results else TOOLS_NODE)
            actor, template = RESULT_TEMPLATES[step.author]
            description = template.format(step.call.name)
            if step.tool_output is not None and step.tool_output not in step.text:
                description += " Middleware changed that result."
            return TimelineEvent(node, actor, description, ("ToolMessage", step.text))
        case Failure(code=ErrorCode.STOPPED):
            return TimelineEvent(previous_node, "You", "stopped the run.")
        case Failure():
            description = f"got an error, and the run ended. {step.cause}"
            return TimelineEvent(previous_node, "Your Python", description)
    return None


def _get_reply_actor(reply: Reply) -> Actor:
    return "You, as the model," if reply.is_human else "The model"


def _describe_node_run(node_run: NodeRun) -> str:
    if hook := MIDDLEWARE_NODE.fullmatch(node_run.name):
        subject = f"the middleware {hook['name']}, {hook['position']} the {hook['target']}"
    else:
        subject = f"the node {node_run.name}"
    changes = " and ".join(node_run.updated_keys) or "nothing"
    return f"ran {subject}. It changed {changes}."


def _get_loop_actor(graph: Graph | None) -> Actor:
    """Return who runs the loop. A turn without a graph used a hand-written loop."""
    return "LangChain" if graph else "Your Python"
