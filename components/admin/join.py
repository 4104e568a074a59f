"""Room's Join tab."""

import io

import segno
import streamlit as st

from components.admin.lesson import RoomOptions
from components.classroom.join_url import build_join_url, get_lan_addresses, is_loopback_url
from components.common import limits
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, render_field

MAX_LINK_CHARS = 500


def render_join_screen() -> None:
    """Render the link that learners open, its QR code and, on request, the passcode."""
    passcode = get_session().access.settings.passcode
    container = st.container()
    detected_link = build_join_url(st.context.url or "", get_lan_addresses())
    with st.expander("Change the link", expanded=not detected_link, type="compact"):
        binding = bind_option(RoomOptions, "join_link", detected_link)
        link = render_field(st.text_input, "The link that learners open", binding, "join_link")
    link = link.strip()
    limits.validate_length("The link", link, MAX_LINK_CHARS)
    if not link or is_loopback_url(link):
        container.warning(
            "Learners cannot open a localhost link. Join the room's network, or type the link."
        )
        return
    left, right = container.columns([3, 2], vertical_alignment="center")
    qr_code = io.BytesIO()
    segno.make_qr(link).save(qr_code, kind="png", scale=12)
    right.image(qr_code.getvalue(), width=380, alt="The link as a QR code")
    with left:
        st.title(escape_markdown(link.removeprefix("https://")), anchor=False)
        if not passcode:
            st.caption(
                "WORKSHOP_PASSCODE is not set, so learners use the stand-in or their own keys."
            )
        elif st.toggle("Show the passcode"):
            st.title(f"Passcode: {escape_markdown(passcode)}", anchor=False)
