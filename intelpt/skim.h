/* Most of a trace is branches, or time going by. These pass over runs of either, in bulk. */
#pragma once

#include "intelpt/stream.h"

/*
 * Passes over padding and branch packets, keeping the @last address and the @ip up to date. Not for
 * use inside a block.
 */
void skim_branches(struct pt_stream *s, u64 *last, u64 *ip);

/*
 * Passes over MTCs that follow the one with value @mtc, each just after a CYC if @with_cyc, and
 * with no CYC if not. Returns how many periods went by, and leaves the last value in @mtc.
 */
u64 skim_mtcs(struct pt_stream *s, u8 *mtc, bool with_cyc);
