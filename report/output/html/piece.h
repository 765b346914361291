/* From one change on a row until the next piece begins, or several changes merged. */
#pragma once

#include "lib/varint.h"

#define MIX_VALUES 8
#define PIECE_SIZE ((7 + 3 * MIX_VALUES) * VARINT_SIZE) /* the most that one takes, encoded */

struct share {
	s64 value;
	u64 ns, count;
};

/*
 * What a merged piece holds. Its shares are exact if it has no more than MIX_VALUES values. Else
 * they are of 0 and the commonest others, and each is the least that its value had.
 */
struct mix {
	u64 changes;
	s64 low, high;
	double area; /* the values times their durations */
	u32 n_shares;
	struct share shares[];
};

struct piece {
	u64 begin;
	s64 value; /* if it is merged, the mean over the time in which it is not 0 */
	struct mix *mix; /* NULL unless it is merged; it is the piece's to free */
};

/* Merges the pieces from @first up to @end, which is a piece too. Their mixes are freed. */
struct piece piece_merge(const struct piece *first, const struct piece *end);

/* Writes the form that page/trace.js reads, and returns its size. @previous began before it. */
size_t piece_encode(u8 *bytes, const struct piece *piece, u64 previous);
