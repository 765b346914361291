/* The second pass over PT: its payloads and gaps as events, at the times that perf would give. */
#pragma once

#include "decode/perf/pt/decoded.h"

/* Adds a cursor for each trace. If @decoded is not NULL, they leave the payloads to it. */
void pt_reader_start(struct aux *aux, struct decoded *decoded, struct loss_classes loss,
		     heap *cursors);
