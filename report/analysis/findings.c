#include "report/analysis/findings.h"

void findings_add(struct findings *findings, struct finding finding)
{
	vec_push(&findings->all, finding);

	struct finding *place = vec_last(&findings->all);

	for (; place > findings->all.at && place[-1].kind > finding.kind; place--)
		*place = place[-1];
	*place = finding;
}

const char *findings_top(const struct findings *findings)
{
	const char *top = NULL;
	u64 highest_cost = 0;

	vec_each(finding, &findings->all) {
		if (finding->kind == FINDING_SLOW_INSTANCE)
			return finding->text;
		if (finding->cost_ns <= highest_cost)
			continue;
		highest_cost = finding->cost_ns;
		if (!finding->minor)
			top = finding->text;
	}
	return top;
}

void findings_free(struct findings *findings)
{
	vec_free(&findings->all);
}
