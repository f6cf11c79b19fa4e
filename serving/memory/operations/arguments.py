"""Arguments that several operations share."""

from typing import Annotated

from msgspec import Meta

from repolake.catalog.store.memory import records

Key = Annotated[str, Meta(min_length=1, description="Its name")]
Kind = Annotated[records.Kind, Meta(description="Its kind")]
Tier = Annotated[records.Tier, Meta(description="This repo, you, or all repos")]
TopicName = Annotated[str, Meta(min_length=1, description="Topic or alias")]
Query = Annotated[str, Meta(min_length=1, description="Words or a question")]
Files = Annotated[list[str], Meta(description="Files it is about")]
End = Annotated[str, Meta(min_length=1, description="A key or topic")]
Relation = Annotated[str, Meta(min_length=1, description="Such as causes or replaces")]
Status = Annotated[records.Status, Meta(description="Its status")]
