#include "report/output/html/piece.h"

#define CANDIDATES (4UL * MIX_VALUES)

struct tally {
	u64 ns, changes; /* of the whole */
	struct share shares[CANDIDATES]; /* the first is that of 0 */
	size_t n;
};

/* The digest cannot tell points from stretches, so being frequent weighs as much as lasting. */
static double weight_of(const struct tally *tally, const struct share *share)
{
	return (double)share->ns / (double)(tally->ns ?: 1) +
	       (double)share->count / (double)tally->changes;
}

static struct share *lightest(struct tally *tally)
{
	struct share *found = &tally->shares[1];

	for (struct share *share = found; share < tally->shares + tally->n; share++)
		if (weight_of(tally, share) < weight_of(tally, found))
			found = share;
	return found;
}

static void add_share(struct tally *tally, struct share added)
{
	for (struct share *share = tally->shares; share < tally->shares + tally->n; share++) {
		if (share->value == added.value) {
			share->ns += added.ns;
			share->count += added.count;
			return;
		}
	}
	if (tally->n < CANDIDATES) {
		tally->shares[tally->n++] = added;
		return;
	}

	struct share *weakest = lightest(tally);

	if (weight_of(tally, &added) > weight_of(tally, weakest))
		*weakest = added;
}

static void add_piece(struct mix *all, struct tally *tally, const struct piece *piece)
{
	const struct mix *mix = piece->mix;
	u64 ns = piece[1].begin - piece->begin;

	all->low = MIN(all->low, mix ? mix->low : piece->value);
	all->high = MAX(all->high, mix ? mix->high : piece->value);
	all->area += mix ? mix->area : (double)piece->value * (double)ns;
	if (!mix)
		add_share(tally, (struct share){ piece->value, ns, 1 });
	for (u32 i = 0; mix && i < mix->n_shares; i++)
		add_share(tally, mix->shares[i]);
}

/* A double may round past the range, and so past what an s64 holds. */
static s64 mean_of(const struct mix *mix, u64 ns)
{
	double mean = ns ? mix->area / (double)ns : 0;

	mean += mean < 0 ? -0.5 : 0.5;
	if (mean >= (double)mix->high)
		return mix->high;
	return mean <= (double)mix->low ? mix->low : (s64)mean;
}

struct piece piece_merge(const struct piece *first, const struct piece *end)
{
	struct tally tally = { end->begin - first->begin, .n = 1 };
	struct mix all = { .low = INT64_MAX, .high = INT64_MIN };

	for (const struct piece *piece = first; piece < end; piece++)
		tally.changes += piece->mix ? piece->mix->changes : 1;
	for (const struct piece *piece = first; piece < end; piece++) {
		add_piece(&all, &tally, piece);
		free(piece->mix);
	}

	size_t unused = !tally.shares[0].count;

	while (tally.n - unused > MIX_VALUES) {
		struct share *weakest = lightest(&tally);

		*weakest = tally.shares[--tally.n];
	}
	all.changes = tally.changes;
	all.n_shares = tally.n - unused;

	struct mix *mix = xcalloc(1, sizeof(*mix) + all.n_shares * sizeof(*mix->shares));

	*mix = all;
	memcpy(mix->shares, tally.shares + unused, all.n_shares * sizeof(*mix->shares));
	return (struct piece){ first->begin, mean_of(mix, tally.ns - tally.shares[0].ns), mix };
}

/* The sign goes in the lowest bit. */
static u8 *put_signed(u8 *out, s64 number)
{
	return put_varint(out, number < 0 ? ~((u64)number << 1) : (u64)number << 1);
}

size_t piece_encode(u8 *bytes, const struct piece *piece, u64 previous)
{
	const struct mix *mix = piece->mix;
	u8 *out = put_varint(bytes, (piece->begin - previous) << 1 | !!mix);

	out = put_signed(out, piece->value);
	if (!mix)
		return out - bytes;
	out = put_signed(put_signed(put_varint(out, mix->changes), mix->low), mix->high);
	out = put_varint(out, mix->n_shares);
	for (const struct share *share = mix->shares; share < mix->shares + mix->n_shares; share++)
		out = put_varint(put_varint(put_signed(out, share->value), share->ns),
				 share->count);
	return out - bytes;
}
