"""The Room page, for the host: joining, live counts, help requests, the preflight and packs."""

import streamlit as st

from components import startup

startup.initialize_process()  # first, because it checks the Python version
__lazy_modules__ = ["components.admin"]  # `lazy import` is a syntax error in 3.14

from components.admin import pack_maker, preflight_view
from components.admin.help_desk import render_help_requests
from components.admin.join import render_join_screen
from components.admin.lesson import ROOM
from components.admin.live import render_day_controls, render_live_counts
from components.common.langchain_loader import load_langchain
from components.course import COURSE
from components.ui.layout import render_page
from components.ui.session import get_session

with render_page(ROOM, COURSE):
    get_session().access.require_host()
    join_tab, live_tab, help_tab, preflight_tab, pack_tab = st.tabs(
        ["Join", "Live", "Help", "Preflight", "Pack"],
        key="show",
        bind="query-params",
        on_change="rerun",
    )
    if join_tab.open:
        with join_tab:
            render_join_screen()
    if live_tab.open:
        with live_tab:
            render_live_counts(COURSE)
            render_day_controls(COURSE)
    if help_tab.open:
        with help_tab:
            render_help_requests()
    if preflight_tab.open:
        with preflight_tab:
            load_langchain()
            preflight_view.render_preflight(COURSE)
    if pack_tab.open:
        with pack_tab:
            load_langchain()
            pack_maker.render_pack_maker()
