/*
 * Hardware counters: what a thread has counted since its last reading, from any event with fields
 * named "counter.NAME". The types are those that Nanos6's own views use.
 */
#include "model/view.h"

struct counters {
	struct map tracks; /* by field */
};

/* In the order of their types. */
static const char pqos[] =
	"MON_EVENT_L3_OCCUP MON_EVENT_LMEM_BW MON_EVENT_RMEM_BW "
	"PERF_EVENT_LLC_MISS PERF_EVENT_RETIRED_INSTRUCTIONS PERF_EVENT_UNHALTED_CYCLES";
static const char papi[] =
	"L1_DCM L1_ICM L2_DCM L2_ICM L3_DCM L3_ICM L1_TCM L2_TCM L3_TCM CA_SNP "
	"CA_SHR CA_CLN CA_INV CA_ITV L3_LDM L3_STM BRU_IDL FXU_IDL FPU_IDL LSU_IDL "
	"TLB_DM TLB_IM TLB_TL L1_LDM L1_STM L2_LDM L2_STM BTAC_M PRF_DM L3_DCH "
	"TLB_SD CSR_FAL CSR_SUC CSR_TOT MEM_SCY MEM_RCY MEM_WCY STL_ICY FUL_ICY STL_CCY "
	"FUL_CCY HW_INT BR_UCN BR_CN BR_TKN BR_NTK BR_MSP BR_PRC FMA_INS TOT_IIS "
	"TOT_INS INT_INS FP_INS LD_INS SR_INS BR_INS VEC_INS RES_STL FP_STAL TOT_CYC "
	"LST_INS SYC_INS L1_DCH L2_DCH L1_DCA L2_DCA L3_DCA L1_DCR L2_DCR L3_DCR "
	"L1_DCW L2_DCW L3_DCW L1_ICH L2_ICH L3_ICH L1_ICA L2_ICA L3_ICA L1_ICR "
	"L2_ICR L3_ICR L1_ICW L2_ICW L3_ICW L1_TCH L2_TCH L3_TCH L1_TCA L2_TCA "
	"L3_TCA L1_TCR L2_TCR L3_TCR L1_TCW L2_TCW L3_TCW FML_INS FAD_INS FDV_INS "
	"FSQ_INS FNV_INS FP_OPS SP_OPS DP_OPS VEC_SP VEC_DP REF_CYC";

/* perf's events that count what one of PAPI's does. */
static const struct {
	const char *perf, *papi;
} synonyms[] = {
	{ "cycles", "PAPI_TOT_CYC" },
	{ "cpu-cycles", "PAPI_TOT_CYC" },
	{ "instructions", "PAPI_TOT_INS" },
	{ "ref-cycles", "PAPI_REF_CYC" },
	{ "branches", "PAPI_BR_INS" },
	{ "branch-instructions", "PAPI_BR_INS" },
	{ "branch-misses", "PAPI_BR_MSP" },
	{ "L1-dcache-load-misses", "PAPI_L1_LDM" },
	{ "L1-dcache-store-misses", "PAPI_L1_STM" },
	{ "L1-icache-load-misses", "PAPI_L1_ICM" },
	{ "iTLB-load-misses", "PAPI_TLB_IM" },
};

static const char *title_of(const char *name)
{
	for (size_t i = 0; i < COUNT(synonyms); i++)
		if (streq(name, synonyms[i].perf))
			return intern(synonyms[i].papi);
	return intern(name);
}

/* 0 if @name is NULL, or not in the list. */
static u32 type_in(const char *list, u32 first, const char *name)
{
	strings names = { 0 };
	u32 type = 0;

	strings_split(&names, list, " ");
	for (size_t i = 0; name && i < names.n; i++)
		if (streq(names.at[i], name))
			type = first + i;
	strings_free(&names);
	return type;
}

static struct track *track_of(struct timeline *timeline, const char *name)
{
	u32 other = TYPE_OTHER_COUNTER;

	vec_each(track, &timeline->tracks) {
		if ((*track)->spec.title == name && ((*track)->spec.flags & TRACK_BACKWARD))
			return *track;
		other += (*track)->spec.type == other;
	}

	struct track_spec spec = {
		type_in(papi, TYPE_PAPI_COUNTER, skip_prefix(name, "PAPI_")),
		track_file_name("counter", name),
		name,
		ON_CPUS | ON_THREADS | TRACK_POINTS | TRACK_QUANTITY | TRACK_BACKWARD,
	};

	if (!spec.type)
		spec.type = type_in(pqos, TYPE_PQOS_COUNTER, skip_prefix(name, "PQOS_")) ?: other;
	return timeline_add_track(timeline, spec);
}

/*
 * If an event is both sampled and read by region, only the readings are drawn, or it would count
 * twice.
 */
static bool is_read_by_region(const struct event_class *class, const char *field)
{
	vec_each(other, &class->node->classes)
		if (streq((*other)->name, "mark:reading") && class_field(*other, field))
			return true;
	return false;
}

static bool has_counters(const struct event_class *class)
{
	vec_each(field, &class->fields)
		if (skip_prefix(field->name, COUNTER_FIELD))
			return !(class->flags & CLASS_SAMPLE) ||
			       !is_read_by_region(class, field->name);
	return false;
}

/* The memo says whether the class's fields have been given their tracks. */
static void show(const struct step *step)
{
	struct counters *counters = view_state(step);

	vec_each(field, &step->event->class->fields) {
		if (!step->binding->memo && skip_prefix(field->name, COUNTER_FIELD))
			map_put_ptr(&counters->tracks, (uintptr_t)field,
				    track_of(step_timeline(step),
					     title_of(field->name + strlen(COUNTER_FIELD))));

		struct track *track = map_ptr(&counters->tracks, (uintptr_t)field);

		if (track)
			step_point(step, track, field_number(field, step->event));
	}
	step->binding->memo = true;
}

static void close_counters(void *state)
{
	map_free(&((struct counters *)state)->tracks);
}

static const struct hook hooks[] = {
	{ "*", show, .suits = has_counters },
};

const struct view view_hardware = {
	"a thread's counters, over the time since they were last read",
	HOOKS(hooks),
	STATE(struct counters),
	.close = close_counters,
};
