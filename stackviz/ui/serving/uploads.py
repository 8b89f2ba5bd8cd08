"""Taking an uploaded file out of Streamlit's memory."""

from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile

from stackviz.data import Upload


def take_upload(file: UploadedFile) -> Upload:
    """The file's name and bytes. Streamlit's copy is dropped, which would otherwise stay until the tab is closed.

    Call this in the uploader's `on_change`, and draw the uploader with a new key afterwards.
    """
    upload = Upload(file.name, file.getvalue())
    file.truncate(0)
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    return upload
