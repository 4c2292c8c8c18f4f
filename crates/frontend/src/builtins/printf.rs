//! `printf`, which appends a record to a hidden buffer for the host to format.

use crate::llvm::{Opcode, TypeKind, Val};
use crate::translator::{Leaves, Result, Translator};
use sluice_ir::printf::{Field, HEADER_BYTES, Print};
use sluice_ir::*;

impl<'a> Translator<'a> {
    pub fn printf(&mut self, call: Val<'a>) -> Result<Leaves<'a>> {
        let (ir, pos) = (self.ir, self.ir.pos());
        if ir.kernel().signature.attributes.get("autorun").is_some() {
            let message = "`printf` has no effect in an autorun kernel, which no host waits for";
            self.log.report(Diagnostic::warning("no-effect", pos, message, "send the values to a kernel that prints"));
            return Ok(vec![ir.constant(u32::MAX, 32)]);
        }
        let format = call.operand(0).as_bytes();
        let format =
            format.ok_or_else(|| self.unsupported("a format that is not a literal", "write it in the call"))?;
        // Some programs print nothing thousands of times, to flush the vendor's buffer.
        if format.first().is_none_or(|&byte| byte == 0) {
            return Ok(vec![ir.constant(0u8, 32)]);
        }
        let number = ir.kernel().signature.prints.len();
        let (mut fields, mut words) = (Vec::new(), vec![ir.constant(number, 32)]);
        for argument in call.arguments().into_iter().skip(1) {
            let (field, lanes) = self.print_field(argument)?;
            fields.push(field);
            for lane in lanes {
                let count = lane.width().div_ceil(32);
                words.extend(lane.resize(count * 32).split(vec![32; count as usize]));
            }
        }
        let access = Access { memory: self.print_buffer(), align: 4, ordered: true };
        ir.kernel_mut().signature.prints.push(Print { format, fields });

        let header = |word: u32| ir.constant(word * 4, OFFSET_BITS);
        let (used, room) =
            (ir.load(access, self.predicate, header(0), 32), ir.load(access, self.predicate, header(1), 32));
        let end = used.plus(4 * words.len() as i64);
        let fits = !room.below(end);
        // A record that does not fit leaves no room, which tells the host and keeps later ones out.
        ir.store(access, self.predicate, header(1), room.when(fits));
        ir.store(access, self.predicate & fits, header(0), end);
        for (word, at) in words.into_iter().zip((HEADER_BYTES as i64..).step_by(4)) {
            ir.store(access, self.predicate & fits, used.plus(at), word);
        }
        Ok(vec![(!fits).resize_signed(32)])
    }

    fn print_field(&mut self, argument: Val<'a>) -> Result<(Field, Leaves<'a>)> {
        if argument.ty().is_pointer() {
            let (address, mut texts) = (self.address(argument)?, Vec::new());
            for memory in self.targets(argument)? {
                let space = self.ir.kernel().memories[memory].space.clone();
                if let (Space::Constant(bytes), Some(base)) = (space, self.base(memory).as_u64()) {
                    texts.push((base, bytes));
                }
            }
            return Ok((Field::Pointer(texts), vec![address]));
        }
        // The host can widen a float more cheaply than hardware.
        let argument = if argument.opcode() == Some(Opcode::LLVMFPExt) { argument.operand(0) } else { argument };
        let (lanes, ty) = (self.leaves(argument)?, argument.ty());
        let element = if ty.kind() == TypeKind::LLVMVectorTypeKind { ty.member(0) } else { ty };
        let Some(width) = element.scalar_width().filter(|&width| width <= 64) else {
            return Err(self.unsupported("this argument of `printf`", "pass numbers, vectors and string literals"));
        };
        Ok((Field::Numbers { lanes: lanes.len() as u32, width }, lanes))
    }

    fn print_buffer(&mut self) -> MemoryId {
        *self.print_buffer.get_or_insert_with(|| {
            let (kernel, name) = (&mut *self.ir.kernel_mut(), String::from("printf"));
            let Signature { params, pos, .. } = &mut kernel.signature;
            let space = Space::Global { param: params.len() as u32, restrict: true };
            let (type_name, qualifiers) = ("uint*".into(), "restrict".into());
            params.push(Param { name: name.clone(), kind: ParamKind::Global, type_name, qualifiers });
            let attributes = Attributes::default();
            kernel.memories.push(Memory { name, pos: *pos, space, bytes: 0, strides: Vec::new(), attributes })
        })
    }
}
