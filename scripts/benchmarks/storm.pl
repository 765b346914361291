# convert a live recording of a storm of system calls and switches
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Bench;
use Ptprv::Test;

# Each makes four system calls, and as a rule two wake-ups and two switches.
my $ROUND_TRIPS = 250_000;

if (my $reason = why_not_live()) {
	say "  SKIPPED: $reason";
	exit;
}
race_conversion(cached('storm.data', sub ($path) {
	must_run(built('bin/pt-record'), '-a', '--without=pt,ptwrite,pt-power', '-o', $path,
		qw(-- perf bench sched pipe --threaded --loop), $ROUND_TRIPS);
}));
