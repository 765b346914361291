/* Finds out whether a trace has an MWAIT, without parsing more than a little of it. */
#pragma once

#include "intelpt/stream.h"

struct pt_search {
	struct pt_stream stream;
	bool synced;
};

/* Returns true once it finds an MWAIT. Call it with each of the stream's spans in turn. */
bool search_mwait(struct pt_search *search, const struct pt_span *span);
