# The checker that every other test trusts rejects a trace that breaks any one rule.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Test;
use Ptprv::Trace;

my %GOOD = (
	'.prv' => <<~'END',
		#Paraver (01/01/2025 at 00:00):100_ns:1(1):2:1(1:1):1(1:1)
		# origin_ns 5000
		1:1:1:1:1:0:100:1
		1:0:2:1:1:0:40:7
		3:1:1:1:1:10:10:0:2:1:1:40:40:1:1
		1:0:2:1:1:40:100:1
		2:0:2:1:1:50:9:1:8:77
		2:0:2:1:1:60:9:0
		END
	'.pcf' => "STATES\n1 Running\n7 Runnable\n\nEVENT_TYPE\n0 9 Call\nVALUES\n0 None\n1 read\n\n"
		. "EVENT_TYPE\n0 8 Size\n",
	'.row' => "LEVEL CPU SIZE 1\nCPU 0\n\nLEVEL THREAD SIZE 2\nCPU 0\napp 10\n",
	'.cfg/overview.cfg' => "#ParaverCFG\nwindow_filter_module evt_type 1 9\n"
		. "window_filter_module evt_type 1 8\n",
);

sub load (%changed) {
	my %files = (%GOOD, %changed);
	mkdir 'out.cfg';
	spew("out$_", $files{$_}) for keys %files;
	return Ptprv::Trace->load('out.prv');
}

my $trace = load();
is_deeply([$trace->faults], [], 'a trace written by hand passes');
is_deeply([$trace->states($trace->thread(10))], [[5000, 5040, 7], [5040, 5100, 1]], 'its states');
is_deeply([$trace->bursts($trace->thread(10), 9)], [[5050, 5060, 'read']], 'its bursts');
is_deeply([map { $_->@{qw(from to sent received)} } $trace->arrows(1)],
	[$trace->cpu(0), $trace->thread(10), 5010, 5040], 'its arrow');

# The file, what to replace in it and by what, and the objection.
for my $case (
	['.prv', '100_ns', '100', 'bad header'],
	['.prv', "1(1:1)\n", "1(1:1) \n", 'bad header'],
	['.prv', 'ns:1(1)', 'ns:01(1)', 'bad header'],
	['.prv', 'ns:1(1)', 'ns:2(1,0)', 'wrong count of nodes or CPUs'],
	['.prv', '(1):2:', '(1):3:', 'wrong count of applications'],
	['.prv', "1(1:1)\n", "2(1:1)\n", 'wrong count of tasks'],
	['.prv', "1(1:1)\n", "1(1:2)\n", 'bad task'],
	['.prv', "1(1:1)\n", "1(65535:1)\n", 'too many rows'],
	['.prv', 'origin_ns', 'origin', 'no origin'],
	['.prv', "60:9:0\n", '60:9:0', 'the last line is cut'],
	['.prv', '2:0:2:1:1:60', '2:0:2:1:2:60', 'on no row'],
	['.prv', '2:0:2:1:1:60', '2:1:2:1:1:60', 'on no row'],
	['.prv', ':60:9', ':45:9', 'out of order'],
	['.prv', ':60:9', ':101:9', 'past the end'],
	['.prv', ':40:100:1', ':41:100:1', 'not back to back'],
	['.prv', ':40:100:1', ':40:99:1', 'states do not cover'],
	['.prv', ':40:100:1', ':40:40:1', 'empty'],
	['.prv', ':40:100:1', ':40:100:7', 'split'],
	['.prv', ':40:100:1', ':40:100:3', 'unnamed'],
	['.prv', ':8:77', ':8', 'malformed'],
	['.prv', ':8:77', ':8:-77', 'malformed'],
	['.prv', ':8:77', ':6:77', 'undeclared type'],
	['.prv', ':8:77', ':8:9007199254740993', 'too large a value'],
	['.prv', ':9:1:', ':9:2:', 'unlabelled value'],
	['.prv', ':8:77', '', 'has no data'],
	['.prv', '10:0:2:1:1:', '10:0:2:2:1:', 'to no row'],
	['.prv', ':40:40:', ':40:41:', 'inconsistent'],
	['.prv', ':40:40:', ':5:5:', 'arriving out of time'],
	['.prv', ':40:40:', ':101:101:', 'arriving out of time'],
	['.pcf', "read\n", "read\r\n", 'control character'],
	['.pcf', 'read', "r\xe9ad", 'not UTF-8'],
	['.pcf', '1 read', "1 read\n1 write", 'bad label'],
	['.pcf', '1 read', "1 read\n2147483648 far", 'bad label'],
	['.pcf', '0 8 Size', '0 9 Size', 'declared twice'],
	['.row', 'CPU SIZE 1', 'CPU SIZE 3', 'wrong names'],
	['.row', 'app 10', "app\n10", 'stray line'],
	['.row', "LEVEL THREAD SIZE 2\nCPU 0\napp 10\n", '', 'no names for level THREAD'],
	['.cfg/overview.cfg', '#ParaverCFG', '#', 'is not a view'],
	['.cfg/overview.cfg', 'evt_type 1 8', 'evt_type 1 9', 'type 8 has no view'],
) {
	my ($file, $old, $new, $objection) = @$case;
	my $faults = eval { join "\n", load($file => $GOOD{$file} =~ s/\Q$old/$new/r)->faults } // $@;
	like($faults, qr/\Q$objection/, "$file: $objection");
}

done_testing;
