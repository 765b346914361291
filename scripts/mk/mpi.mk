# Two libraries for each ABI of MPI whose header is there. libptmpi reads the arguments of calls; it
# links neither MPI nor libptmark, and finds both in the program. libptteam is pt-report-mpi's way to
# MPI. docs/mpi.md and docs/clusters.md say how each is chosen.

ABI_SOURCES := $(wildcard record/mark/mpi/abi/*.c)
ABI_HEADERS := $(wildcard record/mark/mpi/abi/*.h lib/formats/mpi_*.h) lib/formats/marks.h \
	record/mark/private.h

mpi_flags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(1) 2>/dev/null))
MPI_FLAGS_mpich ?= $(call mpi_flags,mpich)
MPI_FLAGS_openmpi ?= $(call mpi_flags,ompi-c)
MPI_LIBS_mpich ?= $(shell pkg-config --libs mpich 2>/dev/null)
MPI_LIBS_openmpi ?= $(shell pkg-config --libs ompi-c 2>/dev/null)

.PHONY: mpi-library $(B)/libptmpi-site.so $(B)/libptteam-site.so

all: $(foreach abi,mpich openmpi,$(if $(MPI_FLAGS_$(abi)),\
	$(B)/lib/ptprv/libptmpi-$(abi).so $(B)/lib/ptprv/libptteam-$(abi).so))

# $(1) is the compiler with its flags.
define link_abi
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(1) -shared $(GUEST_CFLAGS) $(LDFLAGS) -Wl,-z,nodelete,-z,now $(ABI_SOURCES) -o $@
endef

$(B)/lib/ptprv/libptmpi-%.so: $(ABI_SOURCES) $(ABI_HEADERS) $(B)/obj/flags
	$(call link_abi,$(CC) $(filter -flto%,$(ALL_CFLAGS)) $(MPI_FLAGS_$*))

# $(1) is the compiler with its flags, and $(2) MPI's libraries.
define link_team
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(1) -shared $(GUEST_CFLAGS) $(LDFLAGS) -Wl,-z,defs,--as-needed report/mpi/abi/library.c $(2) -o $@
endef

$(B)/lib/ptprv/libptteam-%.so: $(wildcard report/mpi/abi/*) report/cluster/team.h $(B)/obj/flags
	$(call link_team,$(CC) $(MPI_FLAGS_$*),$(MPI_LIBS_$*))

MPICC ?= mpicc

# They are built each time, since make cannot tell which MPI the compiler stands for now.
$(B)/libptmpi-site.so:
	$(call link_abi,$(MPICC))

$(B)/libptteam-site.so:
	$(call link_team,$(MPICC))

mpi-library: $(B)/libptmpi-site.so $(B)/libptteam-site.so
	@echo "Where every node sees these files, use them with:"
	@echo "  export PTMARK_MPI_LIBRARY=$(abspath $<)"
	@echo "  export PTPRV_MPI_LIBRARY=$(abspath $(B))/libptteam-site.so"
