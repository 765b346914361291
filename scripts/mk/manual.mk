# The man pages, bash's completion and Paraver's workspace. What they list comes from the tools
# themselves and from ptmark.h.

COMPLETIONS := $(B)/share/bash-completion/completions
TO_ROFF = awk -v version=$(VERSION) -f docs/man/page.awk

all: $(foreach tool,pt-record pt-report,$(B)/share/man/man1/$(tool).1 $(COMPLETIONS)/$(tool)) \
	$(B)/share/man/man1/pt-report-mpi.1 $(COMPLETIONS)/pt-report-mpi \
	$(B)/share/man/man3/ptmark.3 $(B)/share/ptprv/ptprv.ws

$(B)/share/man/man1/pt-report-mpi.1: $(B)/share/man/man1/pt-report.1
	@cp $< $@

$(B)/share/ptprv/ptprv.ws: $(B)/bin/pt-report
	@mkdir -p $(@D)
	@echo "  GEN   $@"
	@$< --workspace >$@

$(B)/share/man/man1/%.1: docs/man/%.1.in $(B)/bin/% docs/man/page.awk docs/man/help.awk
	@mkdir -p $(@D)
	@echo "  MAN   $@"
	@$(B)/bin/$* --help | $(TO_ROFF) -f docs/man/help.awk - template=1 $< >$@

$(B)/share/man/man3/ptmark.3: docs/man/ptmark.3.in record/mark/ptmark.h lib/base.h docs/man/page.awk \
		docs/man/header.awk
	@mkdir -p $(@D)
	@echo "  MAN   $@"
	@$(TO_ROFF) -f docs/man/header.awk record/mark/ptmark.h template=1 $< >$@

$(COMPLETIONS)/%: scripts/completion.bash
	@install -D -m 644 $< $@
