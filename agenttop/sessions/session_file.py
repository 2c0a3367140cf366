"""One of a session's files, and how far it has been read."""

from msgspec import Struct

from agenttop.claude.layout import SIDECAR, workflow_run
from agenttop.claude.transcripts.records import Sidecar
from agenttop.claude.transcripts.sidecar import sidecar_of
from agenttop.claude.transcripts.transcript import Transcript
from agenttop.claude.values import MAX_JSON_BYTES, Signature, read_bytes
from agenttop.sessions.tail import Tail


class SessionFile(Struct, array_like=True, omit_defaults=True, gc=False, kw_only=True):
    signature: Signature  # As it was when the reading began.
    sidecar: Sidecar | None = None
    tail: Tail | None = None
    transcript: Transcript | None = None
    fault: str = ""  # Why it cannot be read.

    def read_on(self, path: str, owner: str) -> bool:
        """True if there may be more. Raises OSError, ValueError or Rewritten."""
        if path.endswith(SIDECAR):
            # An empty file is one that is being rewritten.
            if (data := read_bytes(path, MAX_JSON_BYTES)).strip() not in (b"", b"{}"):
                self.sidecar = sidecar_of(path, data)
            return False
        if self.tail is None or self.transcript is None:
            self.tail, self.transcript = Tail(), Transcript(path=path, owner=owner)
            self.sidecar = Sidecar(run=run) if (run := workflow_run(path)) else None  # Until its own comes.
        return self.tail.read(path, self.transcript.take)

    def may_have_grown_to(self, now: Signature) -> bool:
        """Else it is another file under the same name, or a change that was no append."""
        return now[0] == self.signature[0] and (now[1] > self.signature[1] or now == self.signature)
