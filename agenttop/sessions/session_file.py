"""One of a session's files, and how far it has been read."""

from collections.abc import Mapping

from msgspec import Struct

from agenttop.claude.layout import SIDECAR, workflow_run
from agenttop.claude.transcripts.records import Sidecar, Stream
from agenttop.claude.transcripts.sidecar import sidecar_of
from agenttop.claude.transcripts.transcript import Transcript
from agenttop.claude.values import MAX_JSON_BYTES, Signature, read_bytes
from agenttop.sessions.tail import Tail


class SessionFile(Struct, array_like=True, omit_defaults=True, gc=False, kw_only=True):
    """A transcript or a sidecar. The store keeps this whole, so that reading can go on from where it stopped."""

    signature: Signature  # This is the file as it was when the last reading began.
    sidecar: Sidecar | None = None
    tail: Tail | None = None
    transcript: Transcript | None = None
    fault: str = ""  # This says why the file cannot be read.

    @property
    def streams(self) -> Mapping[str, Stream]:
        """What each agent wrote to this file."""
        return self.transcript.streams if self.transcript else {}

    def read_piece(self, path: str, owner: str) -> bool:
        """Read the next piece, and return True if there may be more. Raises OSError, ValueError or Rewritten."""
        if path.endswith(SIDECAR):
            data = read_bytes(path, MAX_JSON_BYTES)
            # An empty file is one that is being rewritten.
            if data.strip() not in (b"", b"{}"):
                self.sidecar = sidecar_of(path, data)
            return False
        if self.tail is None or self.transcript is None:
            self.tail = Tail()
            self.transcript = Transcript(path=path, owner=owner)
            # The path names a workflow's run, which stands in until the agent's own sidecar comes.
            run = workflow_run(path)
            self.sidecar = Sidecar(run=run) if run else None
        return self.tail.read(path, self.transcript.take)

    def may_have_grown_to(self, current: Signature) -> bool:
        """Return False for another file under the same name, and for a change that was not an append."""
        if current == self.signature:
            return True
        old_inode, old_size, _ = self.signature
        inode, size, _ = current
        return inode == old_inode and size > old_size
