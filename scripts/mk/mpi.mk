# The libraries that read the arguments of MPI's calls: one for each ABI whose header is there.
# They link neither MPI nor libptmark, and find both in the program.
# docs/mpi.md says how one is chosen.

ABI_SOURCES := $(wildcard record/mark/mpi/abi/*.c)
ABI_HEADERS := $(wildcard record/mark/mpi/abi/*.h lib/formats/mpi_*.h) lib/formats/marks.h \
	record/mark/private.h

mpi_flags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(1) 2>/dev/null))
MPI_FLAGS_mpich ?= $(call mpi_flags,mpich)
MPI_FLAGS_openmpi ?= $(call mpi_flags,ompi-c)

.PHONY: mpi-library $(B)/libptmpi-site.so

all: $(foreach abi,mpich openmpi,$(if $(MPI_FLAGS_$(abi)),$(B)/lib/ptprv/libptmpi-$(abi).so))

# $(1) is the compiler with its flags.
define link_abi
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(1) -shared $(GUEST_CFLAGS) $(LDFLAGS) -Wl,-z,nodelete,-z,now $(ABI_SOURCES) -o $@
endef

$(B)/lib/ptprv/libptmpi-%.so: $(ABI_SOURCES) $(ABI_HEADERS) $(B)/obj/flags
	$(call link_abi,$(CC) $(filter -flto%,$(ALL_CFLAGS)) $(MPI_FLAGS_$*))

MPICC ?= mpicc

# It is built each time, since make cannot tell which MPI the compiler stands for now.
$(B)/libptmpi-site.so:
	$(call link_abi,$(MPICC))

mpi-library: $(B)/libptmpi-site.so
	@echo "Where every node sees this file, use it with: export PTMARK_MPI_LIBRARY=$(abspath $<)"
