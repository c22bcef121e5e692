# The program inside databases/version_1.sql: as small as a program with a loop and a branch can be.
	.text
	.globl	_start
	.type	_start, @function
_start:
	mov	$400000000, %ecx
.Lloop:
	test	$3, %cl
	jne	.Lnext
	imul	%ecx, %eax
.Lnext:
	dec	%ecx
	jne	.Lloop
	mov	$60, %eax
	xor	%edi, %edi
	syscall
	ud2
	.size	_start, . - _start
