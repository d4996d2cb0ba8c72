import pytest


@pytest.fixture
def file(tmp_path):
    def write(content, name="table"):
        (tmp_path / name).unlink(missing_ok=True)  # overwriting would wait for the disk
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
