# A system call has the name that it has on the recording's architecture and in its own process.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my $SYSCALL = 6_400_102;

sub call ($data, $ns, $id) {
	$data->trace($data->at($ns, 0), 'raw_syscalls:sys_enter', id => $id);
	return $data->trace($data->at($ns + 10, 0), 'raw_syscalls:sys_exit', id => $id);
}

sub calls_of ($trace, $tid) {
	return [map { $_->[2] } grep { $_->[2] ne 'Other Process' }
		$trace->bursts($trace->thread($tid), $SYSCALL)];
}

# What --text puts after the kernel's text of each entry and exit.
sub named_in_text ($file, $tid) {
	return [map { $_->{text} =~ /^NR \d+ (?:\(.*\)|= 0)(?: \[(\w+)\])?\z/ ? $1 // '' : $_->{text} }
		grep { $_->{name} =~ /^raw_syscalls:/ && $_->{tid} == $tid } events($file)];
}

sub twice (@names) { return [map { (/^syscall / ? '' : $_) x 2 } @names] }

sub running (%options) { return Ptprv::Script->new(%options)->process(app => 10)->run(1000, 0, 10) }

# From the kernel's tables, for the numbers 3, 63 and 192.
my %NAMES = (
	x86_64 => [qw(close uname lgetxattr)],
	i686 => [qw(read dup2 mmap2)],
	armv7l => [qw(read dup2 mmap2)],
	aarch64 => [qw(io_cancel read semtimedop)],
	riscv64 => [qw(io_cancel read semtimedop)],
	vax => ['syscall 3', 'syscall 63', 'syscall 192'],
);

sub three_calls ($data, $ns) { return call(call(call($data, $ns, 3), $ns + 20, 63), $ns + 40, 192) }

for my $arch (sort keys %NAMES) {
	my $trace = convert(three_calls(running(arch => $arch), 2000)->save("$arch.data"));
	is_deeply(calls_of($trace, 10), $NAMES{$arch}, "on $arch");
	is_deeply(named_in_text("$arch.data", 10), twice(@{ $NAMES{$arch} }), 'and in --text');
}

for my $case ([qw(x86_64 i686)], [qw(aarch64 armv7l)]) {
	my ($wide, $narrow) = @$case;
	my $data = running(arch => $wide);
	$data->mmap([1100, 0, 10], '[vdso]', start => 0xf7f0_0000, size => 0x2000);
	three_calls($data, 2000)->forks([2100, 0, 10], 20, 20);
	$data->{threads}{20} = { comm => 'app', pid => 20 };
	three_calls($data->run(2200, 0, 20), 2300)->comm([2400, 0, 20], 'wide', 1);
	$data->mmap([2410, 0, 20], '[vdso]', start => 0x7fff << 32, size => 0x2000);
	my $trace = convert(three_calls($data, 2500)->save('mixed.data'));
	is_deeply(calls_of($trace, 10), $NAMES{$narrow}, "a 32-bit process on $wide");
	is_deeply(calls_of($trace, 20), [map { @$_ } @NAMES{ $narrow, $wide }],
		'its child, until that runs a 64-bit program');
	is_deeply(named_in_text('mixed.data', 20), twice(map { @$_ } @NAMES{ $narrow, $wide }),
		'and in --text');
}

my %NARROW = ('raw_syscalls:sys_enter' => ['id int', '"NR %ld", @id'],
	'raw_syscalls:sys_exit' => ['id int ret int', '"NR %ld = %ld", @id, @ret']);
my $data = three_calls(running(arch => 'armv7l', formats => \%NARROW), 2000);
is_deeply(calls_of(convert(call($data, 3000, 0xf_0005)->save('arm.data')), 10),
	[@{ $NAMES{armv7l} }, 'set_tls'], "longs of 4 bytes, and Arm's private calls");

for my $also_raw (0, 1) {
	$data = running();
	for my $call ([2000, openat => 257], [2020, read => 0]) {
		my ($ns, $name, $id) = @$call;
		$data->trace($data->at($ns, 0), "syscalls:sys_enter_$name", __syscall_nr => $id);
		$data->trace($data->at($ns + 10, 0), "syscalls:sys_exit_$name", __syscall_nr => $id);
		call($data, $ns, $id) if $also_raw;
	}
	is_deeply(calls_of(convert($data->save('named.data')), 10), [qw(openat read)],
		$also_raw ? 'syscalls:* beside raw_syscalls:*' : 'syscalls:* alone');
}

done_testing;
