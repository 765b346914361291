#include "decode/clock/sync_error.h"

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"

#define TIGHTEN "  Record with pt-record --mpi, or correct a host with --offset."

/* The two largest of some errors. */
struct worst {
	u64 first, second;
};

struct node_group {
	const struct node *example;
	size_t count;
};

struct tally {
	struct node_group mpi, ntp, unsynchronized, unknown, by_hand, moved;
	struct worst bound, estimate;
	u64 correction;
};

static void note_error(struct worst *worst, u64 error)
{
	worst->second = MAX(worst->second, MIN(worst->first, error));
	worst->first = MAX(worst->first, error);
}

static void join(struct node_group *group, const struct node *node)
{
	group->example = group->example ?: node;
	group->count++;
}

static const char *names_of(struct node_group group)
{
	return group.count == 1
		       ? group.example->name
		       : intern_format("%s and %zu more", group.example->name, group.count - 1);
}

static void count(struct tally *t, const struct node *node)
{
	const struct alignment *alignment = &node->alignment;
	const struct ntp_status *ntp = &node->clock.ntp;

	if (alignment->method == ALIGN_NONE)
		return;
	if (alignment->method == ALIGN_MPI)
		join(&t->mpi, node);
	else if (alignment->method == ALIGN_BY_HAND)
		join(&t->by_hand, node);
	else
		join(!ntp->known	 ? &t->unknown
		     : ntp->synchronized ? &t->ntp
					 : &t->unsynchronized,
		     node);
	if (alignment->offset && alignment->method != ALIGN_BY_HAND)
		join(&t->moved, node);
	note_error(&t->bound, alignment->bound);
	note_error(&t->estimate,
		   alignment->method == ALIGN_MPI ? alignment->bound : ntp->estimated_error);
	t->correction = MAX(t->correction, alignment->correction);
}

static void state_bound(const struct tally *t)
{
	size_t nodes = t->mpi.count + t->ntp.count;
	u64 bound = t->bound.first + t->bound.second;

	if (nodes < 2)
		return;
	if (t->ntp.count)
		diag_note("%zu nodes are aligned by NTP%s, to within %s; the kernels estimate %s",
			  nodes, t->mpi.count ? " or MPI" : "", amount_ns(bound).text,
			  amount_ns(t->estimate.first + t->estimate.second).text);
	else
		diag_note("%zu nodes are aligned by MPI's barriers, to within %s at those%s", nodes,
			  amount_ns(bound).text,
			  t->correction ? intern_format("; their calendars were off by up to %s",
							amount_ns(t->correction).text)
					: "");
}

void trust_state(const struct model *model, bool quiet)
{
	struct tally t = { 0 };

	vec_each(node, &model->nodes)
		count(&t, *node);
	if (t.unsynchronized.count)
		diag_warn(
			"the calendar of %s was not synchronized, so times on different nodes may be far apart\n" TIGHTEN,
			names_of(t.unsynchronized));
	if (quiet)
		return;
	state_bound(&t);
	if (t.unknown.count)
		diag_note("the calendar aligns %s, with an error that was not recorded\n" TIGHTEN,
			  names_of(t.unknown));
	if (t.by_hand.count)
		diag_note("only --offset aligns %s, and drift is not corrected",
			  names_of(t.by_hand));
	if (t.moved.count)
		diag_note("--offset moves %s away from that alignment", names_of(t.moved));
}
