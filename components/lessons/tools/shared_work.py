"""What Ask for help shares from Build: the current task's code, and its failed check."""

from components.curriculum.shared_work import SharedWork, find_last_failure
from components.lessons.tools.checks.latest_check import LatestCheck
from components.lessons.tools.tasks import LESSON_ID, get_active_task, get_task_code
from components.runtime.session import Session


def build_shared_work(session: Session) -> SharedWork:
    """Return the code with the error of its last check, or else with the chat's last failure."""
    task, check = get_active_task(session), session.get_transient(LatestCheck)
    if check.task == task and check.error:
        shared_work = SharedWork(failure=str(check.error))
    elif check.task == task and check.failure:
        turn, reason = check.failure
        shared_work = SharedWork(failure=reason, failed_turn=turn)
    else:
        shared_work = find_last_failure(session.state.chats[LESSON_ID].turns)
    return shared_work._replace(code=get_task_code(session.state, task))
