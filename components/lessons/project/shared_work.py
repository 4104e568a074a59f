"""What Ask for help shares from the Project."""

from components.curriculum.shared_work import SharedWork, find_last_failure
from components.lessons.project import results, work
from components.lessons.project.case_runs import CaseTraces
from components.lessons.project.options import ProjectWork
from components.runtime.session import Session


def build_shared_work(session: Session) -> SharedWork:
    """Return the code and the stage, with the failure in the view that the learner has open."""
    state = session.state
    chat_failure = find_last_failure(state.chats["project"].turns)
    if state.get_options(ProjectWork).view == "chat" and chat_failure.failure:
        shared_work = chat_failure
    else:
        shared_work = _find_case_failure(session) or chat_failure
    stage_title = work.format_stage_title(work.get_current_stage(state))
    return shared_work._replace(code=work.get_code(state), stage_title=stage_title)


def _find_case_failure(session: Session) -> SharedWork | None:
    """Return the first failing case: of the current stage if it has one, and scripted first."""
    state = session.state
    code_digest = work.calculate_digest(work.get_code(state))
    for cases in (work.get_current_stage(state).cases, work.list_cases(state)):
        for is_live in (False, True):
            saved_results = results.get_results(state, is_live=is_live)
            for case in cases:
                if case.id in saved_results and (checks := saved_results[case.id].failures):
                    heading = f"The case: {case.title} ({'live' if is_live else 'scripted'})"
                    if saved_results[case.id].code_digest != code_digest:
                        heading += "\nThe code has changed since this run."
                    texts = [
                        f"{check.label}\nExpected: {check.expected}\nActual: {check.actual}"
                        for check in checks
                    ]
                    turn = session.get_transient(CaseTraces).find_turn(case, is_live=is_live)
                    return SharedWork(failure="\n\n".join([heading, *texts]), failed_turn=turn)
    return None
