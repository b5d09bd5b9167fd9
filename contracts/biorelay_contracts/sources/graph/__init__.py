"""Operations that cross sources. They have no source of their own, and call the others."""

from typing import TYPE_CHECKING

from biorelay_contracts.lazy import attributes_of_modules

if TYPE_CHECKING:
    from biorelay_contracts.sources.graph.enrichment import *  # noqa: F403
    from biorelay_contracts.sources.graph.many import *  # noqa: F403
    from biorelay_contracts.sources.graph.mapping import *  # noqa: F403
    from biorelay_contracts.sources.graph.source import *  # noqa: F403
    from biorelay_contracts.sources.graph.traces import *  # noqa: F403
else:
    __getattr__ = attributes_of_modules(__name__, ("mapping", "enrichment", "traces", "many", "source"))
