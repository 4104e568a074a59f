"""The lesson registry: every page of the app, in course order."""

from components.admin.lesson import ROOM
from components.curriculum.lesson import Course
from components.lessons.break_it.lesson import LESSON as BREAK_IT
from components.lessons.documents.lesson import LESSON as DOCUMENTS
from components.lessons.evaluate.lesson import LESSON as EVALUATE
from components.lessons.home.lesson import LESSON as HOME
from components.lessons.memory.lesson import LESSON as MEMORY
from components.lessons.playground.lesson import LESSON as PLAYGROUND
from components.lessons.project.lesson import LESSON as PROJECT
from components.lessons.shop.lesson import LESSON as SHOP
from components.lessons.summarizer.lesson import LESSON as SUMMARIZER
from components.lessons.tools.lesson import LESSON as TOOLS

COURSE = Course(
    HOME,
    SUMMARIZER,
    MEMORY,
    SHOP,
    TOOLS,
    BREAK_IT,
    DOCUMENTS,
    PLAYGROUND,
    PROJECT,
    EVALUATE,
    ROOM,
)
