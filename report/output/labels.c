#include "report/output/labels.h"

const char *state_label(enum state state)
{
	static const char *const labels[] = {
		[STATE_IDLE] = "Idle",		 [STATE_RUNNING] = "Running",
		[STATE_NOT_ALIVE] = "Not alive", [STATE_RUNNABLE] = "Runnable",
		[STATE_BLOCKED] = "Blocked",	 [STATE_UNINTERRUPTIBLE] = "Uninterruptible",
		[STATE_UNKNOWN] = "Unknown",
	};

	return state < COUNT(labels) && labels[state] ? labels[state] : "";
}

const char *arrow_label(enum arrow_tag tag)
{
	static const char *const labels[ARROW_TAGS] = {
		[TAG_THREAD_WAKEUP] = "Wake-up",
		[TAG_CPU_WAKEUP] = "Wake-up",
		[TAG_HANDOVER] = "Handover",
		[TAG_TASK_DEPENDENCE] = "Task dependence",
		[TAG_JOB_DEPENDENCE] = "Job dependence",
		[TAG_GPU_LAUNCH] = "Launch",
		[TAG_MESSAGE] = "Message",
	};

	return labels[tag];
}

const char *label_text(const struct label *label, const struct model *model)
{
	if (!streq(label->text, THE_PROGRAM))
		return label->text;
	vec_each(node, &model->nodes)
		if ((*node)->program.name)
			return (*node)->program.name;
	return THE_PROGRAM;
}
