# Writes a perf.data that stock perf reads. Records go into the file in the order of the calls.
#
#	my $data = Ptprv::PerfData->new(cpus => 4);
#	$data->comm([0, 0, 10, 10], 'app');
#	$data->trace([1000, 3, 10, 10], 'raw_syscalls:sys_enter', id => 1);
#	$data->save('perf.data');
#
# The first argument of a record says where it happened: [ns, cpu, pid, tid].
package Ptprv::PerfData;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use List::Util qw(pairs sum0);

use Ptprv::Tracepoints;

my %DEFAULTS = (
	host => 'generated',
	arch => 'x86_64',
	cpus => 2,
	topology => undef,	# [socket, core, NUMA node] for each CPU
	cmdline => [qw(perf record -a)],
	thread => -1,		# the tid that the events follow, or -1 for all
	attr_size => 128,
	first_id => 100,	# of its events, which differs between two runs of perf
	sample_type => [qw(IDENTIFIER IP TID TIME CPU PERIOD)],
	pipe => 0,
	clock => undef,		# the number of the clock that -k names
	formats => {},		# name => [fields, print format], as in Ptprv::Tracepoints
	features => {},		# number => bytes to add or replace a section, or undef to drop it
	pt => undef,		# what Ptprv::PT's setup() gives
);

my %SAMPLE_BIT = (IP => 0, TID => 1, TIME => 2, ADDR => 3, READ => 4, CALLCHAIN => 5, ID => 6, CPU => 7,
	PERIOD => 8, STREAM_ID => 9, RAW => 10, REGS_USER => 12, STACK_USER => 13, IDENTIFIER => 16, AUX => 20);
my @SAMPLE_ORDER = qw(IDENTIFIER IP TID TIME ADDR ID STREAM_ID CPU PERIOD READ CALLCHAIN RAW REGS_USER STACK_USER AUX);
my @TRAILER_ORDER = qw(TID TIME ID STREAM_ID CPU IDENTIFIER);
my %FLAG_BIT = (disabled => 0, inherit => 1, mmap => 8, comm => 9, task => 13, sample_id_all => 18,
	mmap2 => 23, comm_exec => 24, use_clockid => 25, context_switch => 26, write_backward => 27);
my %RECORD = (LOST => 2, COMM => 3, EXIT => 4, FORK => 7, SAMPLE => 9, MMAP2 => 10, AUX => 11,
	ITRACE_START => 12, LOST_SAMPLES => 13, SWITCH => 14, SWITCH_CPU_WIDE => 15, ATTR => 64,
	TRACING_DATA => 66, FINISHED_ROUND => 68, ID_INDEX => 69, AUXTRACE_INFO => 70,
	AUXTRACE => 71, FEATURE => 80, COMPRESSED => 81, COMPRESSED2 => 83);
my %FEATURE = (TRACING_DATA => 1, HOSTNAME => 3, OSRELEASE => 4, ARCH => 6, NRCPUS => 7,
	CMDLINE => 11, EVENT_DESC => 12, CPU_TOPOLOGY => 13, NUMA_TOPOLOGY => 14,
	PMU_MAPPINGS => 16, AUXTRACE => 18);
my %SIDE = (fact => [1, 'Z* Z*'], program => [2, 'l< l<'], cpuidle => [3, 'V Z* Z*'],
	format => [4, 'Z* a*'], clocks => [5, 'Q<5'], symbols => [6, 'Z* a*'], cpu => [7, 'l<4'],
	edge => [9, 'Q<2'], code => [16, 'Z* a*'],
	# time, pid, tid, ns
	run_delay => [12, 'Q< l<2 Q<'],
	# begin, end, ns, quota, period, the kernel's total or 0, cgroup
	throttle => [13, 'Q<6 Z*'],
	# time, CPU, stolen ns, busy ns, and if wanted the kernel's totals of both
	steal => [14, 'Q< V x4 Q<4'],
	# pid, rank, exit status, and the signal's name if there was one
	ending => [15, 'l<3 Z*']);
my ($KERNEL, $USER, $MISC_13, $MISC_14) = (1, 2, 1 << 13, 1 << 14);
my ($SOFTWARE, $TRACEPOINT, $DUMMY) = (1, 2, 9);
my $READ_GROUP_WITH_IDS = 12;
my $ABI_64 = 2;
my $FILE_HEADER_SIZE = 104;
my $KERNEL_IP = 0xffffffff << 32 | 0x81000000;

sub new ($class, %options) {
	exists $DEFAULTS{$_} or croak "unknown option $_" for keys %options;
	my $self = bless { %DEFAULTS, %options, records => [], attrs => [] }, $class;
	$self->{topology} //= [map { [0, $_, 0] } 0 .. $self->{cpus} - 1];
	$self->attr('intel_pt//', $self->{pt}->%{qw(type config)}) if $self->{pt};
	$self->attr('dummy:HG', type => $SOFTWARE, config => $DUMMY,
		flags => [qw(mmap comm task mmap2 comm_exec)]);
	return $self;
}

# Declares an event, once: type, config, period, flags, a mask of registers, and sample for its further kinds of sample data.
sub attr ($self, $name, %attr) {
	return $self->{by_name}{$name} //= do {
		my %has = map { $_ => 1 } @{ $self->{sample_type} }, @{ $attr{sample} // [] };
		my $first_id = $self->{first_id} + @{ $self->{attrs} } * $self->{cpus};
		push @{ $self->{attrs} }, { %attr, name => $name, has => \%has, id => $first_id };
		$self->{attrs}[-1];
	};
}

# Declares a tracepoint. Only one that never fires needs this.
sub tracepoint ($self, $name) {
	return $self->{by_name}{$name} // do {
		my $id = 300 + @{ $self->{attrs} };
		$self->attr($name, type => $TRACEPOINT, config => $id, sample => ['RAW'],
			format => Ptprv::Tracepoints->new($name, $id, $self->{formats}{$name}));
	};
}

sub padded ($bytes) { return pack 'a* x!8', $bytes }

# The bytes of a record. Its type is a name or a number.
sub framed ($type, $misc, $body) {
	croak 'the record is too long' if length $body > 0xffff - 8;
	return pack 'V v v a*', $RECORD{$type} // $type, $misc, 8 + length $body, $body;
}

sub append ($self, $bytes) {
	push @{ $self->{records} }, $bytes;
	return $self;
}

sub fields ($attr, $at, $order, %more) {
	my ($ns, $cpu, $pid, $tid) = @$at;
	my $id = pack 'Q<', $attr->{id} + ($cpu < 0 ? 0 : $cpu);
	my %bytes = (IDENTIFIER => $id, ID => $id, STREAM_ID => $id, TIME => pack('Q<', $ns),
		TID => pack('l< l<', $pid // 0, $tid // $pid // 0), CPU => pack('l< x4', $cpu),
		%more);
	return join '', map { $bytes{$_} // pack 'x8' } grep { $attr->{has}{$_} } @$order;
}

# A sample of a declared event, with its ip, period, chain, raw, registers, stack and aux; and a group
# read's names and counts.
sub sample ($self, $at, $name, %with) {
	my $ip = $with{ip} // $KERNEL_IP;
	my $raw = $with{raw} // '';
	my @read = map { ($_->[1], $self->{by_name}{ $_->[0] }{id} + $at->[1]) } pairs @{ $with{read} // [] };
	my $body = fields($self->{by_name}{$name}, $at, \@SAMPLE_ORDER,
		IP => pack('Q<', $ip), PERIOD => pack('Q<', $with{period} // 1),
		READ => pack('Q<*', @read / 2, @read),
		$with{chain} ? (CALLCHAIN => pack 'Q</Q<*', @{ $with{chain} }) : (),
		$with{stack} ? (REGS_USER => pack('Q<*', $ABI_64, @{ $with{registers} }),
			STACK_USER => pack('Q</a Q<', $with{stack}, length $with{stack})) : (),
		RAW => pack('V/a', $raw . "\0" x (-(4 + length $raw) % 8)),
		AUX => pack('Q</a', padded($with{aux} // '')));
	return $self->append(framed(SAMPLE => $ip >> 63 ? $KERNEL : $USER, $body));
}

sub trace ($self, $at, $name, %values) {
	my $format = $self->tracepoint($name)->{format};
	return $self->sample($at, $name, period => $values{period},
		raw => $format->raw(common_pid => $at->[3] // $at->[2], %values));
}

# Any record of the kernel's but a sample.
sub record ($self, $at, $type, $misc, $body) {
	my $of_pt = $type =~ /^(?:AUX|ITRACE_START)\z/ && $self->{pt};
	my $attr = $self->{by_name}{ $of_pt ? 'intel_pt//' : 'dummy:HG' };
	return $self->append(
		framed($type, $misc, padded($body) . fields($attr, $at, \@TRAILER_ORDER)));
}

sub ids ($at) { return ($at->[2], $at->[3] // $at->[2]) }

sub comm ($self, $at, $name, $by_exec = 0) {
	return $self->record($at, COMM => $by_exec && $MISC_13, pack 'l<2 Z*', ids($at), $name);
}

# The thread at $at makes a new one.
sub forks ($self, $at, $pid, $tid) {
	my ($ppid, $ptid) = ids($at);
	return $self->record($at, FORK => 0, pack 'l<4 Q<', $pid, $ppid, $tid, $ptid, $at->[0]);
}

sub exits ($self, $at, $ppid = 1) {
	my ($pid, $tid) = ids($at);
	return $self->record($at, EXIT => 0, pack 'l<4 Q<', $pid, $ppid, $tid, $ppid, $at->[0]);
}

# Maps a file: start, size, offset, prot, and build_id in hexadecimal.
sub mmap ($self, $at, $path, %map) {
	my $identity = $map{build_id} ? pack('C x3 H40', length($map{build_id}) / 2, $map{build_id})
		: pack 'x24';
	return $self->record($at, MMAP2 => $USER | ($map{build_id} ? $MISC_14 : 0),
		pack 'l<2 Q<3 a24 V V Z*', ids($at), @map{qw(start size)}, $map{offset} // 0,
		$identity, $map{prot} // 5, 2, $path);
}

# $how is in, out or preempted. @other, a pid and a tid, makes it a record of the whole CPU.
sub switches ($self, $at, $how, @other) {
	my $misc = { in => 0, out => $MISC_13, preempted => $MISC_13 | $MISC_14 }->{$how};
	$self->{by_name}{'dummy:HG'}{flags}[5] = 'context_switch';
	$self->{switch_kind} = @other ? 3 : 2;
	return $self->record($at, @other ? 'SWITCH_CPU_WIDE' : 'SWITCH', $misc, pack 'l<*', @other);
}

sub lost ($self, $at, $count) {
	my $id = $self->{by_name}{'dummy:HG'}{id} + $at->[1];
	return $self->record($at, LOST => 0, pack 'Q<2', $id, $count);
}

sub itrace_start ($self, $at) {
	return $self->record($at, ITRACE_START => 0, pack 'l<2', ids($at));
}

# The kernel's word on a stretch of a CPU's AUX buffer. Flags: 1 truncated, 4 partial.
sub aux ($self, $at, $offset, $size, $flags = 0) {
	return $self->record($at, AUX => 0, pack 'Q<3', $offset, $size, $flags);
}

# perf's copy of such a stretch. It follows the CPU's last one unless offset is given; reference is
# the TSC when it was copied.
sub auxtrace ($self, $cpu, $bytes, %with) {
	my $offset = $with{offset} // $self->{aux_head}{$cpu} // 0;
	$self->{aux_head}{$cpu} = $offset + length $bytes;
	$self->{is_auxtrace}{ scalar @{ $self->{records} } } = 1;
	my $body = pack 'Q<3 l<3 x4', length padded($bytes), $offset, $with{reference} // 0,
		$cpu < 0 ? 0 : $cpu, $self->{thread}, $cpu;
	return $self->append(framed(AUXTRACE => 0, $body) . padded($bytes));
}

# perf's total, at the end, of the records that a CPU's buffer had no room for.
sub lost_in_all ($self, $cpu, $count) {
	return $self->record([0, $cpu, 0], LOST_SAMPLES => 0, pack 'Q<', $count);
}

sub round ($self) { return $self->append(framed(FINISHED_ROUND => 0, '')) }

# Packs the records so far into one zstd stream, cut every $size bytes into records of that $type.
# Its blocks are of the kind that is stored as it is, and like perf's it has no end.
sub compress ($self, $type, $size) {
	my $stream = pack 'V C C', 0xfd2f_b528, 0, 0x38;
	$stream .= substr(pack('V', length() << 3), 0, 3) . $_
		for unpack '(a1000)*', join '', splice @{ $self->{records} };
	$self->append(framed($type, 0, $type eq 'COMPRESSED2' ? padded(pack 'Q</a', $_) : $_))
		for unpack "(a$size)*", $stream;
	return $self;
}

# Gives the records that the code adds, and leaves them out.
sub withhold ($self, $code) {
	local $self->{records} = [];
	$code->();
	return @{ $self->{records} };
}

# Adds such records, as if written some ns later. They must have the default sample type.
sub append_later ($self, $ns, $records) {
	my $bytes = '';
	for my $record (@$records) {
		my $time_at = length($bytes) + (ord $record == $RECORD{SAMPLE} ? 32 : length($record) - 24);
		$bytes .= $record;
		substr $bytes, $time_at, 8, pack 'Q<', $ns + unpack 'Q<', substr $bytes, $time_at, 8;
	}
	return $self->append($bytes);
}

# A record of pt-record's side data, such as side(cpuidle => 1, 'C1', 'MWAIT 0x00').
sub side ($self, $kind, @values) {
	my ($type, $template) = @{ $SIDE{$kind} // [$kind, 'a*'] };
	$self->{side} .= pack 'V V/a x!8', $type, pack $template, @values;
	return $self;
}

# The side data as it stands in its folder while perf runs.
sub side_file ($self) { return pack('a8 V x12', 'PTPRVSID', 1) . $self->{side} }

sub side_trailer ($self) {
	return '' if !$self->{side};
	return $self->side_file . pack 'a8 V x4 Q<', 'PTPRVSID', 1, length $self->{side};
}

sub mask ($bits, @names) { return sum0 map { 1 << $bits->{$_} } @names }

sub attr_bytes ($self, $attr) {
	my $bytes = pack 'V V Q<5 @80 Q< @92 l< @112 V', $attr->{type}, $self->{attr_size}, $attr->{config},
		$attr->{period} // 1, mask(\%SAMPLE_BIT, keys %{ $attr->{has} }),
		$attr->{has}{READ} ? $READ_GROUP_WITH_IDS : 0,
		mask(\%FLAG_BIT, qw(disabled inherit sample_id_all), @{ $attr->{flags} // [] },
			defined $self->{clock} ? 'use_clockid' : ()),
		$attr->{registers} // 0, $self->{clock} // 0, $attr->{aux_size} // 0;
	return pack "a$self->{attr_size}", $bytes;
}

sub id_bytes ($self, $attr) { return pack 'Q<*', map { $attr->{id} + $_ } 0 .. $self->{cpus} - 1 }

sub string ($text) { return pack 'V/a', pack 'Z* x!64', $text }
sub strings (@texts) { return pack('V', scalar @texts) . join '', map { string($_) } @texts }

# CPUs that have the same values in these columns of the topology: [first value, list] for each.
sub siblings ($self, @columns) {
	my ($places, %groups) = $self->{topology};
	push @{ $groups{"@{ $places->[$_] }[@columns]"} }, $_ for keys @$places;
	return map { [$places->[$_->[0]][$columns[0]], join ',', @$_] }
		sort { $a->[0] <=> $b->[0] } values %groups;
}

sub topology_sections ($self) {
	my @nodes = $self->siblings(2);
	return (
		CPU_TOPOLOGY => strings(map { $_->[1] } $self->siblings(0))
			. strings(map { $_->[1] } $self->siblings(0, 1))
			. pack('l<*', map { @$_[1, 0] } @{ $self->{topology} }),
		NUMA_TOPOLOGY => pack('V', scalar @nodes)
			. join('', map { pack('V x16', $_->[0]) . string($_->[1]) } @nodes));
}

# Pairs of a feature's number and its bytes, in order.
sub sections ($self, %more) {
	my @attrs = @{ $self->{attrs} };
	my @formats = map { $_->{format} // () } @attrs;
	my %named = (
		HOSTNAME => string($self->{host}),
		OSRELEASE => string('6.1.0'),
		ARCH => string($self->{arch}),
		NRCPUS => pack('V2', ($self->{cpus}) x 2),
		CMDLINE => strings(@{ $self->{cmdline} }),
		EVENT_DESC => pack('V2', scalar @attrs, $self->{attr_size}) . join('', map {
			$self->attr_bytes($_) . pack('V', $self->{cpus}) . string($_->{name})
				. $self->id_bytes($_)
		} @attrs),
		$self->topology_sections,
		@formats ? (TRACING_DATA => Ptprv::Tracepoints::tracing_data(@formats)) : (),
		$self->{pt} ? (PMU_MAPPINGS => pack('V2', 1, $self->{pt}{type}) . string('intel_pt'))
			: (),
		%more);
	my %all = ((map { $FEATURE{$_} => $named{$_} } keys %named), %{ $self->{features} });
	return map { $_ => $all{$_} } sort { $a <=> $b } grep { defined $all{$_} } keys %all;
}

# What perf writes before it starts the events.
sub preamble ($self) {
	my ($pt, $bytes, @entries) = ($self->{pt}, '');
	for my $attr (@{ $self->{attrs} }) {
		push @entries, map { pack 'Q<2 q<2', $attr->{id} + $_, $_, $_, $self->{thread} }
			0 .. $self->{cpus} - 1;
	}
	while (my @some = splice @entries, 0, 2000) {
		$bytes .= framed(ID_INDEX => 0, pack 'Q< (a*)*', scalar @some, @some);
	}
	return $bytes if !$pt;
	my $switches = $self->{switch_kind} // ($self->{by_name}{'sched:sched_switch'} ? 1 : 0);
	return $bytes . framed(AUXTRACE_INFO => 0, pack 'V x4 Q<*', 1,
		$pt->@{qw(type time_shift time_mult time_zero has_time tsc_bit noretcomp_bit)},
		$switches, $pt->@{qw(snapshot per_cpu mtc_bit mtc_period_bits ctc_n ctc_d cyc_bit
		base_ratio)}, 0);
}

sub pipe_bytes ($self) {
	my $bytes = pack 'a8 Q<', 'PERFILE2', 16;
	$bytes .= framed(ATTR => 0, $self->attr_bytes($_) . $self->id_bytes($_))
		for @{ $self->{attrs} };
	for my $section (pairs $self->sections) {
		my ($number, $body) = ($section->[0], padded($section->[1]));
		$bytes .= $number == $FEATURE{TRACING_DATA}
			? framed(TRACING_DATA => 0, pack 'V x4', length $body) . $body
			: framed(FEATURE => 0, pack 'Q< a*', $number, $body);
	}
	return join '', $bytes, $self->preamble, @{ $self->{records} };
}

sub file_bytes ($self) {
	my ($ids, $attrs, @index) = ('', '');
	for my $attr (@{ $self->{attrs} }) {
		$attrs .= $self->attr_bytes($attr)
			. pack 'Q<2', $FILE_HEADER_SIZE + length $ids, 8 * $self->{cpus};
		$ids .= $self->id_bytes($attr);
	}
	my $attrs_at = $FILE_HEADER_SIZE + length $ids;
	my ($data, $data_at) = ($self->preamble, $attrs_at + length $attrs);
	while (my ($i, $record) = each @{ $self->{records} }) {
		push @index, pack 'Q<2', $data_at + length $data, 48 if $self->{is_auxtrace}{$i};
		$data .= $record;
	}

	my @sections = pairs $self->sections(
		$self->{pt} ? (AUXTRACE => pack 'Q< (a*)*', scalar @index, @index) : ());
	my ($bitmap, $table, $bodies) = ("\0" x 32, '', '');
	my $bodies_at = $data_at + length($data) + 16 * @sections;
	for my $section (@sections) {
		vec($bitmap, $section->[0], 1) = 1;
		$table .= pack 'Q<2', $bodies_at + length $bodies, length $section->[1];
		$bodies .= $section->[1];
	}
	my $header = pack 'a8 Q<6 x16 a32', 'PERFILE2', $FILE_HEADER_SIZE, $self->{attr_size} + 16,
		$attrs_at, length $attrs, $data_at, length $data, $bitmap;
	return join '', $header, $ids, $attrs, $data, $table, $bodies, $self->side_trailer;
}

# Options that only shape the file (pipe, attr_size, host, arch, features) may be given anew.
sub bytes ($self, %options) {
	local $self->@{ keys %options } = values %options;
	return $self->{pipe} ? $self->pipe_bytes : $self->file_bytes;
}

sub save ($self, $path, %options) {
	open my $file, '>:raw', $path or croak "cannot write $path: $!";
	print {$file} $self->bytes(%options);
	close $file or croak "cannot write $path: $!";
	return $path;
}

1;
