# Seeds for perfdata.c: small recordings of every kind, as files and as pipes.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Ptprv::PT qw(ns_of script setup);
use Ptprv::Script;
use Ptprv::Simulator;
use Ptprv::Stacked;
use Ptprv::Test;

my $folder = shift;
my $SMALL = 32_768;

sub seed ($name, $data) {
	$data->save("$folder/$name-$_", pipe => $_) for 0, 1;
	return;
}

sub simulated (%options) {
	return Ptprv::Simulator->new(cpus => 2, threads => 2, round => 20, %options)->run(60)->finish->data;
}

seed(tracepoints => simulated(pt => undef, switch_records => 0));
seed("compressed-$_", simulated(tracepoints => 0)->compress($_, 700)) for qw(COMPRESSED COMPRESSED2);
seed("pt-$_", simulated(pt => { timing => $_ }, tracepoints => 0, overflows => 1)) for qw(tsc mtc cyc);

my $loss = Ptprv::Script->new->process(app => 10, 11)->run(100, 0, 10)->wake(110, 0, 11);
$loss->spawn(120, 0, child => 12)->run(130, 1, 11)->round->lost([200, 1, 10, 11], 3);
seed(loss => $loss->ptwrite(210, 0, 5)->run(300, 1, 12, 'D')->exits([310, 1, 12]));

my $formats = Ptprv::PerfData->new(formats => { 'a:b' => ['n int s string a args c comm', <<'END' =~ s/\n//gr] });
"%.*s %s %s %d %lx %pM %pI4 %*ph %s", @n, __get_str(s), __print_hex(@c, @n),
 __print_array(__get_dynamic_array(s), @n, 2), @n ? 100 / @n % 7 : -1, @a[@n], @c, @c, @n, @c,
 __get_bitmask(s)
END
seed(formats => $formats->trace([1, 0, 10], 'a:b', n => 2, s => 'text', c => 'name'));

my $setup = setup(timing => 'tsc', snapshot => 1);
my $window = script("psb; tsc $setup->{start}; cbr 24; psbend; ptw8 1; ptw4 2");
my $at = [ns_of($setup, $setup->{start}), 0, 10];
my $snapshots = Ptprv::PerfData->new(cpus => 1, pt => $setup)->itrace_start($at);
seed(snapshots => $snapshots->auxtrace(0, $window)->auxtrace(0, $window x 2)->aux($at, 0, 8, 1));

my $sampled = Ptprv::PerfData->new(cpus => 1, pt => setup(timing => 'tsc'), thread => 10);
$sampled->attr('cycles', type => 0, config => 0, sample => [qw(CALLCHAIN RAW AUX)], aux_size => 64);
seed(sampled => $sampled->mmap($at, '/app', start => 4096, size => 4096)
	->sample($at, 'cycles', aux => $window, ip => 5000)->switches($at, 'out'));

my $stacked = Ptprv::Stacked->new->process(app => 10, 11)->run(100, 0, 10)->run(100, 1, 11);
$stacked->sampled(200, 0, 50, qw(main _ZN1a1bEv))->leaves(300, 0, 0, 'S', qw(main pthread_join));
seed(stacked => $stacked->wakes_from(400, 1, 10, qw(... work))->run(500, 0, 10));

spew("$folder/" . s{.*/}{}r, slurp($_)) for grep { -s $_ <= $SMALL } shared('perf/*.data');
