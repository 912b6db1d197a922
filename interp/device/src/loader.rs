//! Decides when a kernel is linked again, and gives each variable one home.

use std::collections::HashMap;

use warplit_base::records::InputId;
use warplit_llvm::demangle;

use crate::{Code, Error, Plan, Result};

/// The kernels on one device, by the address of their host stubs.
pub struct Kernels<K>(HashMap<usize, LoadedKernel<K>>);

struct LoadedKernel<K> {
    kernel: K,
    identity: blake3::Hash,
    /// The generation of the library in which `identity` was last found to hold.
    checked: u64,
}

impl<K> Default for Kernels<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K> Kernels<K> {
    /// The kernel of a host stub, as it was last loaded.
    pub fn get_mut(&mut self, stub: usize) -> Option<&mut K> {
        self.0.get_mut(&stub).map(|loaded| &mut loaded.kernel)
    }

    /// Has the kernel compiled anew at its next use.
    pub fn forget(&mut self, stub: usize) {
        self.0.remove(&stub);
    }
}

/// The variables on a device, by name and by the input that defined them.
pub type Variables<V> = HashMap<(String, InputId), V>;

/// What a variable needs of its home.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// At least 1.
    pub size: usize,
    /// In bytes.
    pub alignment: u32,
    /// Whether the host shares it.
    pub managed: bool,
}

/// A back end supplies the required methods, and gets [`Self::kernel`] and [`Self::variable`].
pub trait Loader {
    /// A kernel that can be launched.
    type Kernel: Clone;
    /// Where a variable lives.
    type Variable: Copy;

    /// Whether kernels are compiled for the CPU.
    const EMULATED: bool;

    /// The kernels on the current device.
    fn kernels(&mut self) -> &mut Kernels<Self::Kernel>;

    /// The managed variables, which all devices share, or the others on the current device.
    fn variables(&mut self, managed: bool) -> &mut Variables<Self::Variable>;

    /// Makes the kernel `name` ready to launch.
    fn compile(
        &mut self,
        code: &Code,
        stub: usize,
        name: &str,
        plan: &Plan,
    ) -> Result<Self::Kernel>;

    /// Makes a zeroed home for a variable.
    fn allocate(&mut self, code: &Code, name: &str, layout: Layout) -> Result<Self::Variable>;

    /// Writes a variable's initial value.
    fn initialize(&mut self, variable: Self::Variable, bytes: &[u8]) -> Result<()>;

    /// The address that kernels have for a variable.
    fn address(variable: Self::Variable) -> u64;

    /// The kernel `name`, which is compiled again only if some code that it reaches has changed.
    fn kernel(&mut self, code: &Code, stub: usize, name: &str) -> Result<Self::Kernel> {
        let checked = code.generation;
        let known = self.kernels().0.get_mut(&stub);
        if let Some(loaded) = known.as_ref().filter(|loaded| loaded.checked == checked) {
            return Ok(loaded.kernel.clone());
        }
        let plan = code.plan(name)?;
        if let Some(loaded) = known.filter(|loaded| loaded.identity == plan.identity) {
            loaded.checked = checked;
            return Ok(loaded.kernel.clone());
        }
        let kernel = self
            .compile(code, stub, name, &plan)
            .map_err(|cause| match cause {
                Error::Runtime => cause,
                _ => Error::Compile {
                    kernel: demangle(name),
                    emulated: Self::EMULATED,
                    cause: cause.into(),
                },
            })?;
        let loaded = LoadedKernel {
            kernel: kernel.clone(),
            identity: plan.identity,
            checked,
        };
        self.kernels().0.insert(stub, loaded);
        Ok(kernel)
    }

    /// The variable `name`, which is put on the device when it is first asked for.
    fn variable(&mut self, code: &Code, name: &str) -> Result<Self::Variable> {
        let key = (
            name.to_owned(),
            code.library.input_of(name).unwrap_or_default(),
        );
        let managed = code.library.get(name).is_some_and(|symbol| symbol.managed);
        if let Some(&variable) = self.variables(managed).get(&key) {
            return Ok(variable);
        }
        let mut image = code.image(name)?;
        let layout = Layout {
            size: image.bytes.len().max(1),
            alignment: image.alignment,
            managed,
        };
        let variable = self.allocate(code, name, layout)?;
        // It is known before its value is, which may point back to it.
        self.variables(managed).insert(key, variable);
        for pointer in std::mem::take(&mut image.relocations) {
            let target = self.variable(code, &pointer.symbol)?;
            pointer.write(&mut image.bytes, Self::address(target));
        }
        self.initialize(variable, &image.bytes)?;
        Ok(variable)
    }
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;
    use warplit_base::records::Store;
    use warplit_base::settings::{DeviceChoice, Settings};
    use warplit_base::target::Target;
    use warplit_llvm::{Package, edit};

    use super::*;

    const STUB: usize = 8;
    const KERNEL: &str =
        "declare void @f()\ndefine ptx_kernel void @k() {\n call void @f()\n ret void\n}";
    const FUNCTION: &str = "define void @f() {\n ret void\n}";

    /// A kernel is the count of compilations so far, and a variable its position in `memory`.
    #[derive(Default)]
    struct Mock {
        kernels: Kernels<u32>,
        variables: Variables<usize>,
        compiled: u32,
        memory: Vec<Vec<u8>>,
    }

    impl Loader for Mock {
        type Kernel = u32;
        type Variable = usize;
        const EMULATED: bool = false;

        fn kernels(&mut self) -> &mut Kernels<u32> {
            &mut self.kernels
        }
        fn variables(&mut self, _: bool) -> &mut Variables<usize> {
            &mut self.variables
        }
        fn compile(&mut self, _: &Code, _: usize, _: &str, _: &Plan) -> Result<u32> {
            self.compiled += 1;
            Ok(self.compiled)
        }
        fn allocate(&mut self, _: &Code, _: &str, layout: Layout) -> Result<usize> {
            self.memory.push(vec![0; layout.size]);
            Ok(self.memory.len() - 1)
        }
        fn initialize(&mut self, variable: usize, bytes: &[u8]) -> Result<()> {
            self.memory[variable].copy_from_slice(bytes);
            Ok(())
        }
        fn address(variable: usize) -> u64 {
            0x1000 * (variable as u64 + 1)
        }
    }

    fn code_of(inputs: &[&str]) -> Code {
        let settings = Settings::with_device(DeviceChoice::None);
        let mut code = Code::new(Target::choose(&settings, &[], |_| unreachable!()).unwrap());
        (1..)
            .zip(inputs)
            .for_each(|(id, text)| add(&mut code, id, text));
        code
    }

    fn add(code: &mut Code, id: u64, text: &str) {
        let context = Context::create();
        let package = Package::new(&edit::parse(&context, text).unwrap(), InputId(id), &[]);
        code.add(InputId(id), package);
    }

    #[test]
    fn a_kernel_is_compiled_again_only_when_its_code_changes() {
        let (mut code, mut loader) = (code_of(&[KERNEL, FUNCTION]), Mock::default());
        assert_eq!(loader.kernel(&code, STUB, "k").unwrap(), 1);
        add(&mut code, 3, "@unrelated = global i32 0");
        assert_eq!(loader.kernel(&code, STUB, "k").unwrap(), 1);
        code.roll_back(InputId(2));
        let error = loader.kernel(&code, STUB, "k").unwrap_err();
        assert!(matches!(error, Error::Undefined { missing, .. } if missing == "f"));
        add(&mut code, 4, FUNCTION);
        assert_eq!(loader.kernel(&code, STUB, "k").unwrap(), 2);
    }

    #[test]
    fn variables_may_point_at_each_other() {
        let code =
            code_of(&["@a = global ptr @b\n@b = global ptr getelementptr (i8, ptr @a, i64 4)"]);
        let mut loader = Mock::default();
        assert_eq!(loader.variable(&code, "a").unwrap(), 0);
        assert_eq!(loader.variable(&code, "b").unwrap(), 1);
        assert_eq!(
            loader.memory,
            [0x2000u64.to_le_bytes(), 0x1004u64.to_le_bytes()]
        );
    }

    #[test]
    fn a_variable_that_is_defined_again_gets_a_new_home() {
        let (mut code, mut loader) = (code_of(&["@a = global i8 1"]), Mock::default());
        loader.variable(&code, "a").unwrap();
        code.roll_back(InputId(1));
        add(&mut code, 2, "@a = global i8 2");
        loader.variable(&code, "a").unwrap();
        assert_eq!(loader.memory, [[1], [2]]);
    }
}
