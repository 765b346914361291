# An event's name means to pt-record what it means to perf, which reads the same made-up sysfs.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(uniq);
use Test::More;

use Ptprv::Live;
use Ptprv::Pmus;
use Ptprv::Test;

# Types that no kernel has: perf prints what it would open, fails, and goes on to the next.
my %IMC = (cpumask => 0, 'format/event' => 'config:0-7', 'format/umask' => 'config:8-15',
	'format/edge' => 'config:18', 'events/cas_count_read' => 'event=0x04,umask=0x03');
my %SMMU = (cpumask => 0, 'format/event' => 'config:0-15', 'format/filter_stream_id' => 'config1:0-31',
	'format/filter_enable' => 'config1:33', 'events/tlb_miss' => 'event=0x02');
my %env = (SYSFS_PATH => sysfs_with(
		software => { type => 1 },
		uncore_imc_0 => { %IMC, type => 4000 },
		uncore_imc_1 => { %IMC, type => 4001 },
		uncore_imc_free_running_0 => { %IMC, type => 4002 },
		smmuv3_pmcg_ff88840 => { %SMMU, type => 4003 },
		smmuv3_pmcg_ff88860 => { %SMMU, type => 4004 },
		odd => { type => 4005, 'format/event' => 'config:0-7,32-35', 'format/core' => 'config2:4-7',
			'format/far' => 'config3:0-7', 'events/per_core' => 'event=0x1c2,core=?' }));

sub resolve (@args) { return run({ env => \%env }, built('t/resolve'), @args) }
sub ours (@args) { return [split /\n/, resolve(@args)->{out}] }

sub perfs ($name) {
	my @attrs = run({ env => \%env }, qw(perf stat -vv -a -e), $name, 'true')->{err} =~ /^perf_event_attr:\n(.*?)^-/msg;
	return [uniq map { summary($_) } @attrs];
}

sub summary ($attr) {
	return sprintf '%u %s %s %s %d%d%d', map { $attr =~ /\b$_(?: \})? +(?:0x)?(\w+)/ ? $1 : 0 }
		qw(type config config1 config2 exclude_user exclude_kernel exclude_hv);
}

SKIP: {
	skip why_not_live(), 1 if why_not_live();
	for my $name (
		qw(cycles cpu-cycles:u instructions:k cache-references cache-misses branches branch-misses:uk
		bus-cycles idle-cycles-frontend stalled-cycles-backend ref-cycles cpu-clock task-clock faults cs:h
		migrations minor-faults major-faults alignment-faults emulation-faults cgroup-switches
		L1-dcache-load-misses L1-icache-prefetches LLC-stores l1d-miss dTLB-store-misses iTLB-loads
		branch-load-misses node-speculative-read-misses LLC r1a8 r01c2:u
		uncore_imc_1/cas_count_read/ uncore_imc/cas_count_read/ imc/CAS_COUNT_READ/
		smmuv3_pmcg_ff88840/tlb_miss/ odd/event=0xfc2/u odd/r12/ software/config=2/),
		'uncore_imc_0/event=4,umask=0xf,edge/', 'odd/per_core,core=3/', 'odd/config=5,config1=6,config2=0x70/',
		'uncore_imc_0/cas_count_read,umask=0xc/',
		'smmuv3_pmcg_ff88860/tlb_miss,filter_enable=1,filter_stream_id=0x42/')
	{
		same_list([sort map { s/ \S+\z//r } @{ ours($name) }], [sort @{ perfs($name) }], $name);
	}
	my $id = slurp('/sys/kernel/tracing/events/sched/sched_switch/id');
	is_deeply(ours('sched:sched_switch', 'perf'), [sprintf '2 %x 0 0 000 any', $id], 'perf is asked for a tracepoint');
}

is_deeply(ours('smmuv3_pmcg/tlb_miss/'), ['4003 2 0 0 000 0', '4004 2 0 0 000 0'], "Arm's PMUs are named after addresses");
is(scalar @{ ours('cas_count_read') }, 3, 'an event alone is that of every PMU that has it');

spew('vendor-perf', "#!/bin/sh\nexec perf stat -vv -a -e imc/event=0xb3,umask=1/ true\n");
chmod 0755, 'vendor-perf';
is_deeply([sort @{ ours('unc_m_rd_cas', './vendor-perf') }], ['4000 1b3 0 0 000 0', '4001 1b3 0 0 000 0'],
	"a vendor's name gets its PMUs' CPUs") if !why_not_live();

for my $case (
	['cylces', qr/no such event\n  The nearest: cycles\b/],
	['page-fault', qr/The nearest: page-faults\b/],
	['imc/cas_cont_read/', qr{The nearest: uncore_imc_0/cas_count_read/}],
	['tlb_mis', qr{The nearest: .*smmuv3_pmcg_ff88840/tlb_miss/}],
	['qqqqqq', qr/no such event\n  `perf list`/],
	['duration_time', qr/no such event/],
	['imc/evnt=1/', qr/no term 'evnt'\n  It has edge, event, umask,/],
	['imc/event=256/', qr/'event' takes a number from 0 to 0xff/],
	['imc/umask/', qr/'umask' takes a number/],
	['odd/per_core/', qr/needs a value for 'core'/],
	['odd/far=1/', qr/config3:0-7, which pt-record cannot set/],
	['odd/event=1', qr/closing slash/],
	['odd/event=1/x', qr/'x' are not modifiers/],
	['cs,faults', qr/list of events/],
	['odd/event=1/,cs', qr/list of events/],
	['', qr/no name/])
{
	fails_with(resolve($case->[0], 'perf'), 1, $case->[1], "'$case->[0]' is refused");
}

$env{SYSFS_PATH} = sysfs_with(cpu_core => { type => 4, cpus => '0-3' }, cpu_atom => { type => 8, cpus => '4-7' });
is_deeply(ours('instructions'), ['0 800000001 0 0 000 4-7', '0 400000001 0 0 000 0-3'], 'each kind of core counts');
is_deeply(ours('cpu_atom/cycles/'), ['0 800000000 0 0 000 4-7'], 'or one of them');

done_testing;
