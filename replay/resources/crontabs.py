"""Users' crontabs. Inference tracks each one as a file in the spool directory."""

import posixpath

from sim2real.replay.model import base_image
from sim2real.replay.model.node import Node
from sim2real.replay.resources.accounts import is_valid_name
from sim2real.replay.resources.base import ResourceModel, SeedDraft
from sim2real.schema.seed import Crontab

DEFAULT_CONTENT = "0 3 * * * /bin/true\n"


class Crontabs(ResourceModel):
    def owns_path(self, path: str) -> bool:
        return path.startswith(base_image.CRONTABS)

    def contribute_owned_file(self, node: Node, draft: SeedDraft) -> None:
        directory, user = posixpath.split(node.initial_path or "/")
        if directory != base_image.CRONTABS or not is_valid_name(user):
            return
        body = draft.render_body(node.original_blob)
        is_shown = node.original_blob.observations and isinstance(body["content"], str)
        content = body["content"] if is_shown else DEFAULT_CONTENT
        draft.seed.crontabs.append(Crontab(user=user, content=content, sources={"content": body["sources"]["content"]}))
