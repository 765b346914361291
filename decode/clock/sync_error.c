#include "decode/clock/sync_error.h"

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"

#define TIGHTEN "  Record with pt-record --mpi, or correct a host with --offset."

/* The two largest of some errors. */
struct worst {
	u64 first, second;
};

/* The nodes that are aligned in one way. */
struct node_group {
	const struct node *example;
	size_t count;
};

struct node_groups {
	struct node_group mpi, ntp, unsynchronized, unknown, by_hand, moved;
	struct worst bound, estimate;
	u64 correction, tightened;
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

static void count(struct node_groups *g, const struct node *node)
{
	const struct alignment *alignment = &node->alignment;
	const struct ntp_status *ntp = &node->clock.ntp;

	if (alignment->method == ALIGN_NONE)
		return;
	if (alignment->method == ALIGN_MPI)
		join(&g->mpi, node);
	else if (alignment->method == ALIGN_BY_HAND)
		join(&g->by_hand, node);
	else if (!ntp->known)
		join(&g->unknown, node);
	else
		join(ntp->synchronized ? &g->ntp : &g->unsynchronized, node);
	if (alignment->offset && alignment->method != ALIGN_BY_HAND)
		join(&g->moved, node);
	note_error(&g->bound, alignment->bound);
	note_error(&g->estimate,
		   alignment->method == ALIGN_MPI ? alignment->bound : ntp->estimated_error);
	g->correction = MAX(g->correction, alignment->correction);
	g->tightened = MAX(g->tightened, alignment->tightened);
}

static void state_bound(const struct node_groups *g)
{
	size_t nodes = g->mpi.count + g->ntp.count;
	u64 bound = g->bound.first + g->bound.second;

	if (nodes < 2)
		return;
	if (g->ntp.count)
		diag_note("%zu nodes are aligned by NTP%s, to within %s; the kernels estimate %s",
			  nodes, g->mpi.count ? " or MPI" : "", amount_ns(bound).text,
			  amount_ns(g->estimate.first + g->estimate.second).text);
	else
		diag_note("%zu nodes are aligned by MPI's barriers, to within %s at those%s", nodes,
			  amount_ns(bound).text,
			  g->correction ? intern_format("; their calendars were off by up to %s",
							amount_ns(g->correction).text)
					: "");
}

void sync_error_report(const struct model *model)
{
	struct node_groups g = { 0 };

	vec_each(node, &model->nodes)
		count(&g, *node);
	if (g.unsynchronized.count)
		diag_warn(
			"the calendar of %s was not synchronized, so times on different nodes may be far apart\n" TIGHTEN,
			names_of(g.unsynchronized));
	state_bound(&g);
	if (g.tightened)
		diag_note(
			"MPI's messages moved the clocks by up to %s, so that none arrives before it left",
			amount_ns(g.tightened).text);
	if (g.unknown.count)
		diag_note("the calendar aligns %s, with an error that was not recorded\n" TIGHTEN,
			  names_of(g.unknown));
	if (g.by_hand.count)
		diag_note("only --offset aligns %s, and drift is not corrected",
			  names_of(g.by_hand));
	if (g.moved.count)
		diag_note("--offset moves %s away from that alignment", names_of(g.moved));
}
