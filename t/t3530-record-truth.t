# What a recording lacks is said, with its true cause, and side data goes only with its own recording.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Path qw(remove_tree);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my $loads = compile(source('t/marked/loads.c'), libs => [built('lib/libptmark.a')]);
my $RECORD = built('bin/pt-record');
my @QUICK = qw(-q --only sched);

sub regions (@args) { return { map { $_->{name} => $_->{count} } @{ summary(@args)->{regions} } } }

# Leaves the side data in its folder.
sub record_and_die (@options) {
	chmod 0755, spew('telling', qq{#!/bin/sh\necho \$\$ >perf.pid; exec perf "\$@"\n});
	record(@QUICK, qw(--perf ./telling), @options, qw(sh -c), "$loads threads 3; kill -KILL \$PPID");
	my $perf = 0 + slurp('perf.pid');
	return wait_until(sub { (eval { slurp("/proc/$perf/stat") } // ') Z') =~ /\) Z/ });
}

subtest 'a folder that an earlier recording has left' => sub {
	record_and_die();
	is_deeply regions('perf.data'), { work => 3 }, 'serves that one';
	unlike convert('perf.data')->{err}, qr/unfinished/, 'which perf has finished by itself';
	run(qw(perf record -q -e sched:sched_switch --switch-events sleep 0.01));
	like convert('perf.data')->{err}, qr/perf.data.side is left from another recording/, 'is named';
	is_deeply regions('perf.data'), {}, "and does not serve plain perf's";
	rename 'perf.data.side', 'stale';
	record_and_die();
	remove_tree('perf.data.side');
	rename 'stale', 'perf.data.side';
	is_deeply regions('perf.data'), {}, "nor another pt-record's";
	remove_tree('perf.data.side');
};

subtest 'a folder of links' => sub {
	mkdir 'scratch';
	record_and_die(qw(--tmpdir scratch));
	is_deeply regions('perf.data'), { work => 3 }, 'serves while their targets are there';
	for my $case ([marks => 'its marks'], [records => 'its side data']) {
		unlink glob "scratch/*/$case->[0]";
		fails_with report(qw(--strict --summary)), 1, qr/lacks $case->[1].*it is a link to \S+scratch\S+: No such file/,
			"$case->[1]: said to be missing";
	}
	remove_tree('perf.data.side');
};

subtest 'a daemon' => sub {
	my $result = record(@QUICK, qw(sh -c), 'sleep 600 & until grep -q sleep /proc/$!/comm; do :; done; echo $!');
	my $pid = 0 + $result->{out};
	like $result->{err}, qr/the program has ended, but sleep \(pid $pid\) that it started still runs.*\n.* -p $pid/, 'is named';
	kill KILL => $pid;
	is record(@QUICK, qw(sh -c), 'true & wait')->{err}, '', 'and a child that has ended is not';
};

my @LATER = qw(unshare -Tf --monotonic 1000);
for my $case (['pt-record', [@LATER, $RECORD, @QUICK]], ['the program', [$RECORD, @QUICK, @LATER]]) {
	my ($who, $command) = @$case;
	subtest "$who in a time namespace" => sub {
		plan skip_all => 'none can be made' if run(@LATER, 'true')->{status};
		run(@$command, qw(sh -c), "$loads threads 3; $loads jobs 3; " . built('t/steered') . ' skip 1');
		my @events = events();
		my %forked = map { $_->{text} =~ /child_pid=(\d+)/ ? ($1 => $_->{ns}) : () } @events;
		my @work = grep { $_->{text} eq 'work' } @events;
		is scalar(grep { $_->{ns} > $forked{ $_->{tid} } && $_->{ns} < $forked{ $_->{tid} } + 500e9 } @work), 3,
			'marks follow the births of their threads';
		is scalar(grep { $_->{name} eq 'mark:job_begin' } @events), 3, 'jobs are drawn';
		cmp_ok convert()->{duration}, '<', 500e9, 'and nothing is 1,000 s away';
	};
}

subtest 'marks after setuid()' => sub {
	plan skip_all => 'only root can change its user' if $>;
	fails_with record(@QUICK, $loads, setuid => 65534), 0, qr/marks were dropped because .*setuid\(\)\n.* as the user/,
		'are dropped for that cause';
	like convert()->{err}, qr/marks were dropped because .*setuid/, 'which pt-report gives too';
};

subtest 'a PID namespace without /proc' => sub {
	my @contained = (qw(unshare -mpf sh -c), 'umount -l /proc && exec "$@"', 'sh');
	plan skip_all => 'none can be made' if run(@contained, 'true')->{status};
	record(@QUICK, @contained, $loads, threads => 3);
	like convert()->{err}, qr/another PID namespace/, 'is said';
	is_deeply regions(), { work => 3 }, 'and has its marks';
	record(@QUICK, qw(unshare -m sh -c), 'umount -l /proc && exec "$@"', 'sh', $loads, threads => 3);
	unlike convert()->{err}, qr/namespace/, 'no /proc alone is no other namespace';
};

subtest 'a plugin with libptmark.a' => sub {
	my $plugin = compile(source('t/marked/plugin.c'), flags => [qw(-shared -fPIC), '-Wl,-Bsymbolic'],
		libs => [built('lib/libptmark.a')]);
	my $result = record(@QUICK, $loads, reload => 200, $plugin);
	is $result->{status}, 0, 'is loaded 200 times';
	cmp_ok 0 + $result->{out}, '<=', 4, 'and leaves no pile of mappings';
	is_deeply regions(), { plugin => 400, work => 200 }, 'all marks are kept';
};

is record({ env => { SYSFS_PATH => '.' } }, qw(-q --dry-run true))->{err}, '',
	'-q prints no notes';
is record(qw(-q true))->{err}, '', 'nor while it records';
fails_with record({ env => { SYSFS_PATH => '.' } }, qw(-q --require=pt true)), 1, qr/cannot record pt/, 'but errors';

done_testing;
