# Tracepoints as a kernel describes and fills them, though at offsets that no kernel uses.
package Ptprv::Tracepoints;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use List::Util qw(pairs);

# A kind of field: its declaration, size, sign and pack() code.
my %KINDS = (
	u8 => ['unsigned char %s', 1, 0, 'C'],
	u16 => ['unsigned short %s', 2, 0, 'v'],
	int => ['int %s', 4, 1, 'l<'],
	u32 => ['unsigned int %s', 4, 0, 'V'],
	long => ['long %s', 8, 1, 'q<'],
	comm => ['char %s[16]', 16, 0, 'Z16'],
	args => ['unsigned long %s[6]', 48, 0, 'Q<6'],
	string => ['__data_loc char[] %s', 4, 0, 'V'],
);
my @COMMON = qw(common_type u16 common_flags u8 common_preempt_count u8 common_pid int
	common_preempt_lazy_count u8);

sub table (@pairs) { return join ', ', map { qq({ $_->[0], "$_->[1]" }) } pairs @pairs }

my $LETTERS = table(qw(0x01 S 0x02 D 0x04 T 0x08 t 0x10 X 0x20 Z 0x40 P 0x80 I));
my $ACTIONS = table(qw(0 HI 1 TIMER 2 NET_TX 3 NET_RX 4 BLOCK 5 IRQ_POLL 6 TASKLET 7 SCHED
	8 HRTIMER 9 RCU));

# By a pattern of names: the fields, and the print format, with @ for REC->.
my @EVENTS = (
	'sched:sched_switch' => [
		'prev_pid int next_pid int prev_comm comm next_comm comm prev_prio int '
			. 'next_prio int prev_state long',
		'"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> next_comm=%s '
			. 'next_pid=%d next_prio=%d", @prev_comm, @prev_pid, @prev_prio, '
			. '(@prev_state & 0xff) ? __print_flags(@prev_state & 0xff, "|", '
			. $LETTERS . ') : "R", @prev_state & 0x100 ? "+" : "", @next_comm, '
			. '@next_pid, @next_prio'],
	'sched:sched_wak(?:ing|eup|eup_new)' => [
		'pid int comm comm prio int success int target_cpu int',
		'"comm=%s pid=%d prio=%d target_cpu=%03d", @comm, @pid, @prio, @target_cpu'],
	'sched:sched_process_fork' => [
		'parent_pid int child_pid int parent_comm string child_comm string',
		'"comm=%s pid=%d child_comm=%s child_pid=%d", __get_str(parent_comm), '
			. '@parent_pid, __get_str(child_comm), @child_pid'],
	'sched:sched_process_exec' => [
		'pid int old_pid int filename string',
		'"filename=%s pid=%d old_pid=%d", __get_str(filename), @pid, @old_pid'],
	'sched:sched_process_exit' => [
		'pid int comm comm prio int', '"comm=%s pid=%d prio=%d", @comm, @pid, @prio'],
	'irq:irq_handler_entry' => [
		'name string irq int', '"irq=%d name=%s", @irq, __get_str(name)'],
	'irq:irq_handler_exit' => [
		'ret int irq int', '"irq=%d ret=%s", @irq, @ret ? "handled" : "unhandled"'],
	'irq:softirq_\w+' => [
		'vec u32', '"vec=%u [action=%s]", @vec, __print_symbolic(@vec, ' . "$ACTIONS)"],
	'irq_vectors:\w+' => ['vector int', '"vector=%d", @vector'],
	'raw_syscalls:sys_enter' => [
		'id long args args',
		'"NR %ld (%lx, %lx, %lx, %lx, %lx, %lx)", @id'
			. join('', map { ", \@args[$_]" } 0 .. 5)],
	'raw_syscalls:sys_exit' => ['id long ret long', '"NR %ld = %ld", @id, @ret'],
	'syscalls:sys_enter_\w+' => ['__syscall_nr int', '""'],
	'syscalls:sys_exit_\w+' => ['__syscall_nr int ret long', '"0x%lx", @ret'],
	'exceptions:page_fault_\w+' => ['address long', '"address=%lx", @address'],
	'(?:vmscan|compaction):\w+' => ['order int', '"order=%d", @order'],
	'power:cpu_(?:idle|frequency)' => [
		'cpu_id u32 state u32',
		'"state=%lu cpu_id=%lu", (unsigned long)@state, (unsigned long)@cpu_id'],
);

# $custom is [fields, print format], for an event that is not in the table or differs from it.
sub new ($class, $name, $id, $custom = undef) {
	my ($known) = map { $_->[1] } grep { $name =~ /^$_->[0]\z/ } pairs @EVENTS;
	my ($fields, $print) = @{ $custom // $known // croak "no format for $name" };
	my $self = bless { id => $id, print => $print =~ s/@/REC->/gr, size => 0 }, $class;
	$self->@{qw(system event)} = split /:/, $name;
	for my $pair (pairs @COMMON, split ' ', $fields) {
		my %field = (name => $pair->[0], kind => $pair->[1]);
		@field{qw(declaration size signed code)} = @{ $KINDS{ $field{kind} } };
		$field{offset} = $self->{size} + -$self->{size} % ($field{size} > 8 ? 8 : $field{size});
		$self->{size} = $field{offset} + $field{size};
		$self->{template} .= "\@$field{offset} $field{code} ";
		push @{ $self->{fields} }, \%field;
	}
	return $self;
}

# The event's format file.
sub text ($self) {
	my @lines = map {
		sprintf "\tfield:$_->{declaration};\toffset:%d;\tsize:%d;\tsigned:%d;\n",
			$_->@{qw(name offset size signed)}
	} @{ $self->{fields} };
	splice @lines, @COMMON / 2, 0, "\n";
	return join '', "name: $self->{event}\nID: $self->{id}\nformat:\n", @lines,
		"\nprint fmt: $self->{print}\n";
}

# Its raw data. A field that is not given is 0 or empty.
sub raw ($self, %values) {
	my ($strings, @packed) = ('');
	$values{common_type} = $self->{id};
	for my $field (@{ $self->{fields} }) {
		my ($kind, $value) = ($field->{kind}, $values{ $field->{name} });
		if ($kind eq 'string') {
			$value = ($value // '') . "\0";
			push @packed, length($value) << 16 | $self->{size} + length $strings;
			$strings .= $value;
		} else {
			push @packed, $kind eq 'args' ? @{ $value // [(0) x 6] }
				: $value // ($kind eq 'comm' ? '' : 0);
		}
	}
	return pack($self->{template}, @packed) . $strings;
}

# The tracing data of a recording with these events.
sub tracing_data (@events) {
	my %systems;
	push @{ $systems{ $_->{system} } }, $_ for @events;
	my $page = join '', map { sprintf "\tfield: %s;\toffset:%d;\tsize:%d;\tsigned:0;\n", @$_ }
		['u64 timestamp', 0, 8], ['local_t commit', 8, 8], ['char data', 16, 4080];
	my $bytes = pack 'a10 Z* C C V (Z* Q</a)2 V V', "\x17\x08Dtracing", '0.6', 0, 8, 4096,
		header_page => $page, header_event => "# none\n", 0, scalar keys %systems;
	for my $system (sort keys %systems) {
		$bytes .= pack 'Z* V/(Q</a)', $system, map { $_->text } @{ $systems{$system} };
	}
	# No kernel symbols, printk formats or command lines.
	return $bytes . pack 'V V Q<', 0, 0, 0;
}

1;
