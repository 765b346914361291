# merge 64 nodes of 128 CPUs and 1,000 kernel threads, and then 2,000 small ones
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(abs_path);
use List::Util qw(max sum0);

use Bench;
use Ptprv::Cluster;
use Ptprv::Test;

my ($NODES, $CPUS, $THREADS) = (64, 128, 1000);
my $TURNS = 14;	# of two events, on each CPU
my $GROWTH = 4;
my $INPUTS = 2000;
my ($ERROR_NS, $MEMORY_MIB, $TIME_SLACK) = (1000, int(1e9 / 2**20), 1.25);

# Gives the files, and for each CPU of the trace when its turns begin by the first one's clock.
sub generated ($name, $nodes, %size) {
	my ($first, @files, @truth);
	for my $number (0 .. $nodes - 1) {
		my ($node, $begins) = Ptprv::Cluster->busy($number, %size);
		$first //= $node;
		push @files, abs_path($node->save("$name-$number.data"));
		unshift @{ $begins->[0] }, 1000;
		push @truth, map { [map { $first->own($_) } @$_] } @$begins;
	}
	return (\@files, \@truth);
}

sub worst_error ($path, $truth) {
	my ($worst, $origin) = (0);
	my $take = sub ($line) {
		($origin) = $line =~ /^# origin_ns (\d+)/ if !$origin;
		my ($node, $cpu, $begin) = $line =~ /^1:\d+:1:(\d+):(\d+):(\d+):\d+:1$/ or return;
		my $due = shift @{ $truth->[($node - 1) * $CPUS + $cpu - 1] } // 0;
		$worst = max $worst, abs $origin + $begin - $due;
	};
	open my $file, '<', $path or die "cannot read $path: $!\n";
	while (my $line = <$file>) { $take->($line) }
	close $file;
	die "  the trace lacks events\n" if sum0 map { scalar @$_ } @$truth;
	return $worst;
}

sub conversion ($files, @options) { return [built('bin/pt-report'), @$files, @options, qw(-o out.prv)] }

sub load ($what) {
	return say "  SKIPPED loading $what: \$PARAMEDIR is not set" if !$ENV{PARAMEDIR};
	my $result = must_run($ENV{PARAMEDIR}, qw(out.prv out.cfg/overview.cfg out.csv));
	return say "  paramedir loads $what: ", !$result->{err} && -s 'out.csv' ? 'met' : 'MISSED';
}

my ($few, $truth) = generated('few', $NODES, cpus => $CPUS, threads => $THREADS, turns => $TURNS);
must_run(@{ conversion($few) });
my $worst = worst_error('out.prv', $truth);
verdict('worst error in ns', $worst, $ERROR_NS);
load('it');
must_run(@{ conversion($few, '--all-threads') });
load('all threads');

my ($many) = generated('many', $NODES, cpus => $CPUS, threads => $THREADS, turns => $GROWTH * $TURNS);
my ($small) = generated('small', $INPUTS, cpus => 2, threads => 4, turns => 10);
printf "  %.2f million events, and $GROWTH times as many\n", 2 * $NODES * $CPUS * $TURNS / 1e6;
my $best = race(few => conversion($few), many => conversion($many),
	'all threads' => conversion($many, '--all-threads'),
	"$INPUTS inputs" => [qw(sh -c), 'ulimit -n 1024 && exec "$@"', 'sh', @{ conversion($small) }]);
verdict('CPU time of many / few', $best->{many}{cpu} / $best->{few}{cpu}, $TIME_SLACK * $GROWTH);
verdict('peak MiB', max(map { $_->{mib} } values %$best), $MEMORY_MIB);
