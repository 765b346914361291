/*
 * Stores what pt-report will ask about the program's code, so that it needs none of the files. For
 * that, the mappings and the samples are gone through in time order, and each stack is unwound.
 */
#pragma once

#include "record/files/postscan.h"
#include "record/process/namespaces.h"

/* @now is a reading of the clocks. @is_new says that the program was started for this recording. */
void code_store(struct postscan *scan, struct output *output, const struct namespaces *namespaces,
		struct side_clocks now, bool is_new);
