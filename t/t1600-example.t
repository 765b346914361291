# examples/power.data is what its generator makes, says that it is generated, and shows every
# power view.
use v5.32;
use warnings;

use List::Util qw(all);
use Test::More;

use Ptprv::Oracle;
use Ptprv::Test;

my %POWER_VIEWS = (frequency => 75000020, 'cstate-requested' => 75000021,
	'cstate-entered' => 75000022, 'cstate-deepest' => 75000023, 'cstate-last' => 75000024,
	'wake-reason' => 75000025, stopped => 75000026);
my $example = source('examples/power.data');

is run(source('scripts/generate-example'), 'fresh.data')->{status}, 0, 'the generator runs';
ok slurp($example) eq slurp('fresh.data'), 'and makes the committed file'
	or diag 'Run: scripts/generate-example examples/power.data';

my $trace = convert($example, '--strict');
unlike $trace->{err}, qr/warning/, 'without a warning';
is_deeply $trace->{names}{NODE}, ['generated-example'], 'its node says that it is generated';
for my $view (sort keys %POWER_VIEWS) {
	my $everywhere = all { $trace->bursts($_, $POWER_VIEWS{$view}) > 1 } $trace->rows(1);
	ok $everywhere && -e "out.cfg/$view.cfg", "$view is a ready view, with data on every CPU";
}

# perf refuses a file that belongs to someone else, as a checkout may.
my @names = map { [map { "$_->{cpu} $_->{name}" } @$_] }
	[our_events($example)], [perf_events('fresh.data')];
same_list $names[0], $names[1], 'stock perf finds the same events';

done_testing;
