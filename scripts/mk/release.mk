# Installing, and packing for others. docs/installing.md says what each target gives.

PREFIX ?= /usr/local
RELEASE := ptprv-$(VERSION)
# Not every shell expands the tilde in PREFIX=~/.local, and none does inside quotes.
TARGET := $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))

.PHONY: install uninstall dist static check-release

install: all
	@scripts/install $(B) '$(TARGET)'

uninstall:
	@scripts/uninstall '$(TARGET)'

dist:
	@mkdir -p $(B)
	@echo "  PACK  $(B)/$(RELEASE).tar.gz"
	@git archive --prefix=$(RELEASE)/ -o $(B)/$(RELEASE).tar.gz HEAD

# Optional libraries are found as make starts, so it must start again once they are there.
static:
	@scripts/deps install build run release
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@scripts/bundle $(B) $(B)/$(RELEASE)-$(shell uname -m).tar.gz

check-release: dist
	@scripts/deps install build run test release
	@MAKE='$(MAKE)' scripts/check-release $(B)/$(RELEASE).tar.gz
