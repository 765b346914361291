# What pt-record stores of the kernel's accounts, against what the program itself reads there.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(getcwd);
use File::Path qw(make_path);
use List::Util qw(sum0);
use Test::More;

use Ptprv::Accounts;
use Ptprv::Live;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();
delete @ENV{ grep { /^(?:SLURM|PMI|OMPI|MPI|MV2|FLUX|PALS)/ } keys %ENV };

my @QUICK = qw(-q --only sched);
my $V1 = -e '/sys/fs/cgroup/cpu/cpu.cfs_quota_us';
my $HIERARCHY = $V1 ? 'fs/cgroup/cpu' : 'fs/cgroup';
my $EDGE = pack 'V2', 9, 16;
my ($CPU) = slurp('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
my @made;

END { rmdir for reverse @made }

sub column ($lines, $index) { return map { (split)[$index] } @$lines }

sub delays_of ($got, $tid) { return column([grep { (split)[1] eq $tid } @{ $got->{run_delay} }], 2) }

sub without_pids ($got) { return [sort map { s/^\d+ //r } @{ $got->{ending} }] }

subtest 'run delay' => sub {
	plan skip_all => 'the kernel has no schedstat' if (eval { slurp('/proc/self/schedstat') } // 0) !~ /^[1-9]/;
	# A stopped child's account stands still, so the bounds on it are as a rule one figure.
	spew('stopper', <<~'END');
		my $child = fork || do { select undef, undef, undef, 0.01 for 1 .. 5; kill STOP => $$; exit };
		waitpid $child, 2;
		system "echo $child >child";
		for (1 .. 60_000) { -e 'go' ? last : select undef, undef, undef, 0.01 }
		kill KILL => $child;
		END
	for my $mode ([], ['--flight'], ['-C', $CPU]) {
		unlink qw(child go);
		my $job = start(built('bin/pt-record'), @QUICK, '--signals', @$mode, 'taskset', '-c', $CPU, $^X, 'stopper');
		wait_until(sub { -s 'child' });
		my $child = 0 + slurp('child');
		my $least = (split ' ', slurp("/proc/$child/schedstat"))[1];
		kill USR1 => $job->{pid};
		wait_until(sub { index(slurp('perf.data.side/records'), $EDGE) >= 0 });
		my $most = (split ' ', slurp("/proc/$child/schedstat"))[1];
		spew('go');
		finish($job);
		my $stored = (delays_of(accounts('perf.data'), $child))[-1];
		ok $least <= $stored && $stored <= $most, "a descendant's is the kernel's at a pause (@$mode)";
	}

	record(@QUICK, qw(sh -c), 'read a b c </proc/$$/schedstat; echo $$ $b >own');
	my ($got, $pid, $own) = (accounts('perf.data'), split ' ', slurp('own'));
	my @delays = delays_of($got, $pid);
	ok $delays[0] <= $own && $own <= $delays[-1], 'a short program is read before it runs, and as a zombie';
	record(@QUICK, qw(-a true));
	is_deeply accounts('perf.data')->{run_delay}, [], 'with every wake-up there is no need';
};

subtest 'endings' => sub {
	for my $mode ([], ['-a'], ['--flight']) {
		is record(@QUICK, @$mode, qw(sh -c), 'exit 7')->{status}, 7, "the status is passed on (@$mode)";
		is_deeply without_pids(accounts('perf.data')), ['-1 7 -'], 'and stored';
	}
	is record(@QUICK, qw(sh -c), 'kill -TERM $$')->{signal}, 15, 'a signal is passed on';
	is_deeply without_pids(accounts('perf.data')), ['-1 -1 SIGTERM'], 'and stored by its name';

	unlink 'perf.data';
	record(@QUICK, qw(--duration 50ms sh -c),
		'until tail -c 24 perf.data | grep -q PTPRVSID; do sleep 0.02; done');
	is_deeply accounts('perf.data')->{ending}, [], 'none is stored after the recording';

	my @scripts = ('exit 5', 'kill -KILL $$');
	finish($_) for map {
		start({ env => { PMIX_NAMESPACE => "a$$", OMPI_COMM_WORLD_RANK => $_, OMPI_COMM_WORLD_LOCAL_SIZE => 2 } },
			built('bin/pt-record'), @QUICK, qw(-a -o node.%h sh -c),
			"touch rank$_; for i in \$(seq 3000); do [ -e rank0 -a -e rank1 ] && break; sleep 0.02; done; $scripts[$_]")
	} 0, 1;
	is_deeply without_pids(accounts(glob 'node.*')), ['0 5 -', '1 -1 SIGKILL'], "each rank's under a node's recorder";
};

# Makes a cgroup that may run for so many ms in 50. Gives its folder, or nothing.
sub limited ($name, $ms) {
	return if slurp('/proc/self/mountinfo') !~ m{ / /sys/\Q$HIERARCHY\E .* - cgroup};
	my $folder = "/sys/$HIERARCHY/$name";
	mkdir $folder or return;
	push @made, $folder;
	return if !-e ($V1 ? "$folder/cpu.cfs_quota_us" : "$folder/cpu.max");
	spew("$folder/cpu.cfs_period_us", 50_000) if $V1;
	$V1 ? spew("$folder/cpu.cfs_quota_us", 1000 * $ms) : spew("$folder/cpu.max", "${ms}000 50000");
	return $folder;
}

sub throttled_ns ($folder) {
	my ($unit, $time) = slurp("$folder/cpu.stat") =~ /^throttled_(time|usec) (\d+)/m;
	return $unit eq 'usec' ? 1000 * $time : $time;
}

subtest 'a quota that the program moves under' => sub {
	my $folder = limited("ptprv-test-$$", 5) or plan skip_all => 'no cgroup with a quota can be made';
	# It stays until the recorder has stored a throttle, and then sees the kernel count another.
	spew('throttled', <<~"END");
		work() { j=0; while [ \$j -lt 10000 ]; do j=\$((j + 1)); done; }
		echo \$\$ >$folder/cgroup.procs
		for i in \$(seq 500); do grep -q ptprv-test-$$ perf.data.side/records && break; work; done
		mkdir -p first last; cat $folder/cpu.stat >first/cpu.stat; work; cat $folder/cpu.stat >last/cpu.stat
		END
	for my $mode ([], ['-a']) {
		my $before = throttled_ns($folder);
		record(@QUICK, @$mode, qw(sh throttled));
		my $got = accounts('perf.data');
		my $stored = sum0 column($got->{throttled}, 1);
		is_deeply $got->{quota}, ["/ptprv-test-$$ 5000000 50000000"], "is named (@$mode)";
		cmp_ok $stored, '>', throttled_ns('last') - throttled_ns('first'), 'its throttling is stored';
		cmp_ok $stored, '<=', throttled_ns($folder) - $before, 'without any from before';
	}
};

# The program itself changes the figures of a made-up hierarchy, in the format of version 2.
subtest 'a made-up hierarchy' => sub {
	my $inner = limited("ptprv-nest-$$", 50);
	plan skip_all => 'no cgroup can be made' if !$inner;
	my $top = "sys/$HIERARCHY";
	make_path("$top/ptprv-nest-$$", 'sys/devices');
	symlink "/sys/$_", "sys/$_" for qw(bus kernel devices/system);
	my $enter = { setup => sub { spew("$inner/cgroup.procs", $$) }, env => { SYSFS_PATH => getcwd() . '/sys' } };
	my %cases = (
		'the inner level' => ['max 100000', 0, 700, "/ptprv-nest-$$ 30000000 100000000", 700_000],
		'the level that throttled longer' => ['10000 200000', 900, 0, '/ 10000000 200000000', 900_000],
		'two levels, once' => ['10000 200000', 600, 700, "/ptprv-nest-$$ 30000000 100000000", 700_000],
	);
	for my $name (sort keys %cases) {
		my ($limit, $outer_us, $inner_us, $quota, $ns) = @{ $cases{$name} };
		for (['old', 0, 0], ['new', $outer_us, $inner_us]) {
			my ($tree, @us) = @$_;
			my @limits = $tree eq 'old' ? ('max 100000') x 2 : ($limit, '30000 100000');
			make_path("$tree/ptprv-nest-$$");
			spew("$tree/cpu.max", "$limits[0]\n");
			spew("$tree/ptprv-nest-$$/cpu.max", "$limits[1]\n");
			spew("$tree/$_/cpu.stat", "usage_usec 1\nthrottled_usec ", 5000 + shift @us, "\n") for '.', "ptprv-nest-$$";
		}
		run('rm', '-r', $top);
		symlink getcwd() . '/old', $top;
		record($enter, @QUICK, qw(-a sh -c), "ln -s \$PWD/new link; mv -T link $top");
		my $got = accounts('perf.data');
		# The first poll may come after 10 ms, and might see half of the change.
		my $was_slow = (slurp('accounts.prv') =~ /:(\d+)_ns/)[0] > 9e6;
	SKIP: {
			skip 'the program was too slow', 1 if $was_slow;
			is_deeply [@{ $got->{quota} }, sum0 column($got->{throttled}, 1)], [$quota, $ns], "$name counts";
		}
	}
};

subtest 'steal' => sub {
	my $ticks = sub { sum0 map { (split)[8] } grep { /^cpu\d/ } split /\n/, slurp('/proc/stat') };
	my $before = $ticks->();
	record(@QUICK, qw(sleep 0.3));
	my $most_us = ($ticks->() - $before) * 1e6 / run(qw(getconf CLK_TCK))->{out};
	cmp_ok sum0(column(accounts('perf.data')->{steal}, 2)), '<=', $most_us, 'is no more than the kernel counted';
};

done_testing;
